/*
 * A group runs exchanges of two names side by side through the faults. Some members have limits,
 * and some skip their call. A round must not succeed for one member and time out for another, and
 * one in which nobody has a limit must not time out, whatever came before it.
 */
#include "arena.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "workloads/workload.h"

#define NAMES 2
#define LARGEST_PART 40

struct round {
	uint64_t key; /* of its parts */
	bool may_time_out, has_succeeded, has_timed_out;
	uint32_t entered;
};

/* The exchanges of one name. */
struct series {
	struct dconn_exchange_name name;
	struct members members;
	struct round *rounds;
	unsigned round_count;
};

struct member {
	struct series *series;
	struct node *node;
	struct dconn_group **group; /* shared by the node's series */
	struct round *round;
	struct call call;
};

static void check_parts(const struct member *member, const struct dconn_gathered *result)
{
	const struct members members = member->series->members;

	CHECK(member->round->entered == members.count, "n%u left an exchange before all entered it",
	      member->node->id);
	for (uint32_t i = 0; i < members.count; i++) {
		const uint64_t key = mix(member->round->key, members.ids[i]);
		size_t size;
		const uint8_t *part = dconn_gathered_part(result, i, &size);

		CHECK(part && size == key % LARGEST_PART && pattern_matches(key, part, size),
		      "n%u got a wrong part of n%u's in an exchange", member->node->id,
		      members.ids[i]);
	}
}

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	struct member *member = context;

	if (status == DCONN_OK)
		check_parts(member, result);
	dconn_gathered_free(result);
	call_end(&member->call, status);
}

static dconn_status take_turn(struct member *member)
{
	const struct dconn_exchange_name *name = &member->series->name;
	const uint64_t key = mix(member->round->key, member->node->id);
	const unsigned timeout_ms = member->round->may_time_out ? random_timeout_ms() : 0;
	const bool has_missed = dconn_group_has_missed(*member->group, name);
	uint8_t part[LARGEST_PART];
	dconn_status status;

	if (timeout_ms && random_one_in(8)) {
		status = dconn_group_skip(*member->group, name);
		return status == DCONN_OK ? DCONN_ETIMEDOUT : status;
	}
	member->round->entered++;
	pattern_fill(key, part, sizeof(part));
	call_begin(&member->call);
	status = dconn_group_exchange(*member->group, name, part, key % LARGEST_PART, timeout_ms,
				      on_gathered, member);
	CHECK(!has_missed || status == DCONN_ETIMEDOUT,
	      "n%u waits in an exchange that it has missed", member->node->id);
	return call_await(&member->call, status, "an exchange");
}

static void run_member(void *argument)
{
	static const char group_name[] = "exchanges";
	struct member *member = argument;
	const struct series *series = member->series;

	program_dawdle(8);
	if (!*member->group)
		CHECK_OK(dconn_group_create(member->node->dc, group_name, sizeof(group_name),
					    series->members.ids, series->members.count,
					    member->group));
	for (unsigned i = 0; i < series->round_count; i++) {
		struct round *round = member->round = &series->rounds[i];
		dconn_status status;

		program_dawdle(2 * series->round_count);
		status = take_turn(member);
		TRACE("n%u leaves exchange %u of name %u: %s", member->node->id, i,
		      series->name.bytes[0], dconn_status_text(status));
		round->has_succeeded |= status == DCONN_OK;
		round->has_timed_out |= status == DCONN_ETIMEDOUT;
		CHECK(!round->has_succeeded || !round->has_timed_out,
		      "exchange %u has both succeeded and timed out", i);
		if (status == DCONN_OK)
			tallies[i && round[-1].has_timed_out ? TALLY_RECOVERIES
							     : TALLY_EXCHANGES]++;
		else
			check_failure_has_cause("exchange", status, series->members,
						round->may_time_out);
		if (status != DCONN_OK && status != DCONN_ETIMEDOUT)
			break;
	}
}

static void start_series(uint8_t name, struct members members, struct dconn_group *groups[])
{
	struct series *series = arena_allocate(1, sizeof(*series));

	series->name.bytes[0] = name;
	series->members = members;
	series->round_count = (unsigned)random_between(2, 3 + 40 / members.count);
	series->rounds = arena_allocate(series->round_count, sizeof(*series->rounds));
	for (unsigned i = 0; i < series->round_count; i++)
		series->rounds[i] = (struct round){ .key = random_between(0, UINT32_MAX),
						    .may_time_out = !random_one_in(3) };
	for (uint32_t i = 0; i < members.count; i++) {
		struct member *member = arena_allocate(1, sizeof(*member));

		*member = (struct member){ series, &scene.nodes[members.ids[i]],
					   .group = &groups[i] };
		thread_create(member->node, run_member, member);
	}
}

static void start(void)
{
	const struct members members = scene_random_members(scene.node_count);
	struct dconn_group **groups = arena_allocate(members.count, sizeof(struct dconn_group *));

	for (uint8_t name = 0; name < NAMES; name++)
		start_series(name, members, groups);
}

const struct workload exchanges_workload = { .start = start };
