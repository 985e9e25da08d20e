/* Members wait in a barrier on remote memory. Nobody may leave before all have entered. */
#include <dconn/barrier.h>

#include "arena.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "workloads/workload.h"

/* A waiter wakes every few milliseconds, so many waiters make a slow run dear. */
#define MOST_MEMBERS_IF_SLOW 5

struct member {
	struct node *node;
	struct dconn_barrier *barrier;
	unsigned entered; /* how many rounds */
};

static struct {
	struct members list;
	struct member *members;
	struct dconn_barrier_handle *handles;
	unsigned rounds, timeout_ms;
} party;

static void check_all_entered(const struct member *member, unsigned round)
{
	for (uint32_t i = 0; i < party.list.count; i++)
		CHECK(party.members[i].entered > round,
		      "n%u left round %u of a memory barrier before n%u entered it",
		      member->node->id, round, party.list.ids[i]);
}

static dconn_status pass(struct member *member, unsigned round)
{
	dconn_status status;

	TRACE("n%u enters round %u of the memory barrier", member->node->id, round);
	member->entered++;
	running_thread->awaited = "a memory barrier";
	status = dconn_barrier_wait(member->barrier, party.timeout_ms);
	if (status == DCONN_OK) {
		TRACE("n%u leaves round %u of the memory barrier", member->node->id, round);
		check_all_entered(member, round);
		tallies[TALLY_MEMORY_BARRIERS]++;
	}
	return status;
}

static void run_member(void *argument)
{
	struct member *member = argument;
	dconn_status status = DCONN_OK;

	CHECK_OK(dconn_barrier_link(member->barrier, party.handles, party.list.count));
	for (unsigned round = 0; round < party.rounds && status == DCONN_OK; round++) {
		if (random_one_in(party.list.count))
			program_dawdle(8 * party.rounds);
		status = pass(member, round);
	}
	if (status != DCONN_OK)
		check_failure_has_cause("memory barrier", status, party.list, party.timeout_ms);
	dconn_barrier_destroy(member->barrier);
}

static void prepare(uint32_t index, enum dconn_barrier_algorithm algorithm)
{
	struct member *member = &party.members[index];

	running_node = member->node = &scene.nodes[party.list.ids[index]];
	CHECK_OK(dconn_barrier_prepare(member->node->dc, algorithm, party.list.ids,
				       party.list.count, &member->barrier));
	party.handles[index] = dconn_barrier_handle(member->barrier);
	thread_create(member->node, run_member, member);
}

static void start(void)
{
	const enum dconn_barrier_algorithm algorithm =
		random_below(DCONN_BARRIER_DISSEMINATION + 1);
	const bool is_slow = scene.round > 20 * MILLISECOND;

	party.list = scene_random_members(
		is_slow ? (uint32_t)random_between(2, MOST_MEMBERS_IF_SLOW) : scene.node_count);
	party.members = arena_allocate(party.list.count, sizeof(*party.members));
	party.handles = arena_allocate(party.list.count, sizeof(*party.handles));
	party.rounds = (unsigned)random_between(1, 3 + 40 / party.list.count);
	party.timeout_ms = random_timeout_ms();
	for (uint32_t i = 0; i < party.list.count; i++)
		prepare(i, algorithm);
}

const struct workload barriers_workload = { .start = start };
