/*
 * A client writes a region and reads it back, while the owner grants and revokes. What has ended
 * well is in the memory, nothing lands after a revoke, and no old write lands on a newer one.
 */
#include <string.h>

#include <dconn/memory.h>

#include "arena.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "workloads/workload.h"

#define MOST_PAIRS 4
#define MOST_STEPS 24
#define ROW_SIZE 32

struct pair {
	struct node *owner, *client;
	struct dconn_region *region;
	struct dconn_handle handle;
	bool is_permanent; /* a write may then land late, so each has a row of its own */
	unsigned steps;
	uint8_t rows[MOST_STEPS][ROW_SIZE];

	bool is_granted;
	unsigned changes;       /* of the grant */
	struct thread *granter; /* NULL for a permanent region */
	uint8_t at_revoke[ROW_SIZE];
};

static struct pair *pairs;
static unsigned pair_count;

static void check_untouched_if_revoked(const struct pair *pair)
{
	CHECK(pair->is_granted || memcmp(pair->rows[0], pair->at_revoke, ROW_SIZE) == 0,
	      "a write of n%u landed on n%u with no grant", pair->client->id, pair->owner->id);
}

static void change_grant(struct pair *pair)
{
	TRACE("n%u %s n%u", pair->owner->id, pair->is_granted ? "revokes" : "grants",
	      pair->client->id);
	check_untouched_if_revoked(pair);
	if (pair->is_granted)
		CHECK_OK(dconn_region_revoke(pair->region, pair->client->id));
	else
		CHECK_OK(dconn_region_grant(pair->region, pair->client->id));
	memcpy(pair->at_revoke, pair->rows[0], ROW_SIZE);
	pair->is_granted = !pair->is_granted;
	pair->changes++;
}

static void run_owner(void *argument)
{
	struct pair *pair = argument;

	for (unsigned step = 0; step < pair->steps / 2; step++) {
		change_grant(pair);
		program_dawdle(pair->steps / 2);
	}
}

static void check_unreachable(const struct pair *pair, dconn_status status)
{
	CHECK(status == DCONN_EUNREACH && nodes_are_parted(pair->client, pair->owner),
	      "an access of n%u to n%u failed for no cause: %s", pair->client->id, pair->owner->id,
	      dconn_status_text(status));
}

static dconn_status write_row(const struct pair *pair, size_t row, const uint8_t data[ROW_SIZE])
{
	const unsigned changes = pair->changes;
	struct call call;
	dconn_status status;

	TRACE("n%u writes to n%u", pair->client->id, pair->owner->id);
	call_begin(&call);
	status = dconn_write(pair->client->dc, &pair->handle, row * ROW_SIZE, data, ROW_SIZE,
			     call_end, &call);
	status = call_await(&call, status, "a write");
	TRACE("n%u has written to n%u: %s", pair->client->id, pair->owner->id,
	      dconn_status_text(status));
	if (status != DCONN_OK && status != DCONN_EDENIED)
		check_unreachable(pair, status);
	else if (changes == pair->changes)
		CHECK(pair->is_granted == (status == DCONN_OK), "a write of n%u to n%u was %s",
		      pair->client->id, pair->owner->id,
		      pair->is_granted ? "denied despite a grant" : "taken with no grant");
	return status;
}

static void read_back(const struct pair *pair, size_t row, const uint8_t written[ROW_SIZE])
{
	uint8_t data[ROW_SIZE];
	struct call call;
	dconn_status status;

	call_begin(&call);
	status = dconn_read(pair->client->dc, &pair->handle, row * ROW_SIZE, data, ROW_SIZE,
			    call_end, &call);
	status = call_await(&call, status, "a read");
	if (status != DCONN_OK)
		check_unreachable(pair, status);
	else
		CHECK(memcmp(data, written, ROW_SIZE) == 0,
		      "n%u read from n%u what it had not written last", pair->client->id,
		      pair->owner->id);
	tallies[TALLY_ACCESSES] += status == DCONN_OK;
}

static void take_step(const struct pair *pair, size_t row)
{
	uint8_t data[ROW_SIZE];
	dconn_status status;

	pattern_fill(random_between(0, UINT32_MAX), data, ROW_SIZE);
	status = write_row(pair, row, data);
	tallies[TALLY_DENIED_WRITES] += status == DCONN_EDENIED;
	if (status != DCONN_OK)
		return;
	tallies[TALLY_ACCESSES]++;
	CHECK(memcmp(pair->rows[row], data, ROW_SIZE) == 0,
	      "a write of n%u has ended well, and is not in n%u's memory", pair->client->id,
	      pair->owner->id);
	if (random_one_in(2))
		read_back(pair, row, data);
}

static void run_client(void *argument)
{
	const struct pair *pair = argument;

	for (unsigned step = 0; step < pair->steps; step++) {
		program_dawdle(pair->steps);
		if (pair->granter &&
		    random_one_in(6)) /* a change of the grant races with the write */
			thread_wake(pair->granter);
		take_step(pair, pair->is_permanent ? step : 0);
	}
}

static void start_pair(struct pair *pair)
{
	running_node = pair->owner = scene_random_node();
	pair->client = scene_random_peer(pair->owner);
	pair->is_granted = pair->is_permanent = random_one_in(3);
	pair->steps = (unsigned)random_between(2, MOST_STEPS);
	CHECK_OK(dconn_region_register(pair->owner->dc, pair->rows, sizeof(pair->rows),
				       pair->is_permanent ? DCONN_REGION_PERMANENT : 0,
				       &pair->region));
	pair->handle = dconn_region_handle(pair->region);
	thread_create(pair->client, run_client, pair);
	if (!pair->is_permanent)
		pair->granter = thread_create(pair->owner, run_owner, pair);
}

static void start(void)
{
	pair_count = 1 + random_below(MOST_PAIRS);
	pairs = arena_allocate(pair_count, sizeof(*pairs));
	for (unsigned i = 0; i < pair_count; i++)
		start_pair(&pairs[i]);
}

static void check(void)
{
	for (unsigned i = 0; i < pair_count; i++)
		check_untouched_if_revoked(&pairs[i]);
}

const struct workload memory_workload = { start, check };
