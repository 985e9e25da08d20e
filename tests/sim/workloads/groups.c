/*
 * A group runs barriers and allgathers through the faults. Then its survivors build it again, and
 * must succeed. Nobody may leave before all have entered, and each gets the parts of all.
 */
#include "arena.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "workloads/workload.h"

#define LARGEST_PART 40

struct incarnation {
	struct members members;
	unsigned rounds, timeout_ms;
	uint64_t key;      /* which rounds are allgathers, and their parts */
	unsigned *entered; /* by node: how many rounds */
};

struct team {
	uint32_t name;
	struct incarnation first, second; /* that has no members until the faults are over */
};

struct member {
	struct team *team;
	struct node *node;
	const struct incarnation *group;
	unsigned round;
	struct call call;
};

static bool is_allgather(const struct member *member)
{
	return mix(member->group->key, member->round) % 2;
}

static uint64_t key_of_part(const struct member *member, dconn_node node)
{
	return mix(mix(member->group->key, member->round), node);
}

static void check_all_entered(const struct member *member)
{
	const struct incarnation *group = member->group;

	for (uint32_t i = 0; i < group->members.count; i++)
		CHECK(group->entered[group->members.ids[i]] > member->round,
		      "n%u left round %u of a group before n%u entered it", member->node->id,
		      member->round, group->members.ids[i]);
}

static void check_parts(const struct member *member, const struct dconn_gathered *result)
{
	const struct members members = member->group->members;

	for (uint32_t i = 0; i < members.count; i++) {
		const uint64_t key = key_of_part(member, members.ids[i]);
		size_t size;
		const uint8_t *part = dconn_gathered_part(result, i, &size);

		CHECK(part && size == key % LARGEST_PART && pattern_matches(key, part, size),
		      "n%u got a wrong part of n%u's in round %u of a group", member->node->id,
		      members.ids[i], member->round);
	}
}

static void on_released(void *context, dconn_status status)
{
	struct member *member = context;

	if (status == DCONN_OK) {
		TRACE("n%u leaves round %u of group %u", member->node->id, member->round,
		      member->team->name);
		check_all_entered(member);
		tallies[is_allgather(member) ? TALLY_ALLGATHERS : TALLY_GROUP_BARRIERS]++;
	}
	call_end(&member->call, status);
}

static void on_gathered(void *member, dconn_status status, struct dconn_gathered *result)
{
	on_released(member, status);
	if (status == DCONN_OK)
		check_parts(member, result);
	dconn_gathered_free(result);
}

static dconn_status enter(struct member *member, struct dconn_group *group)
{
	const uint64_t key = key_of_part(member, member->node->id);
	const unsigned timeout_ms = member->group->timeout_ms;
	uint8_t part[LARGEST_PART];

	TRACE("n%u enters round %u of group %u", member->node->id, member->round,
	      member->team->name);
	member->group->entered[member->node->id]++;
	call_begin(&member->call);
	if (!is_allgather(member))
		return dconn_group_barrier(group, timeout_ms, on_released, member);
	pattern_fill(key, part, sizeof(part));
	return dconn_group_allgather(group, part, key % LARGEST_PART, timeout_ms, on_gathered,
				     member);
}

static void take_part(struct member *member, const struct incarnation *incarnation)
{
	const struct members members = incarnation->members;
	dconn_status status = DCONN_OK;
	struct dconn_group *group;

	member->group = incarnation;
	CHECK_OK(dconn_group_create(member->node->dc, &member->team->name,
				    sizeof(member->team->name), members.ids, members.count,
				    &group));
	if (random_one_in(2))
		CHECK_OK(dconn_group_connect(group));
	for (member->round = 0; member->round < incarnation->rounds && status == DCONN_OK;
	     member->round++) {
		program_dawdle(2 * incarnation->rounds);
		status = call_await(&member->call, enter(member, group), "a collective");
	}
	if (status != DCONN_OK)
		check_failure_has_cause("collective", status, members, incarnation->timeout_ms);
	dconn_group_destroy(group);
}

static struct incarnation plan(struct members members, unsigned rounds)
{
	return (struct incarnation){ members, rounds, .key = random_between(0, UINT32_MAX),
				     .entered =
					     arena_allocate(scene.node_count, sizeof(unsigned)) };
}

static void run_member(void *argument)
{
	struct member *member = argument;
	struct team *team = member->team;

	program_dawdle(8);
	take_part(member, &team->first);
	program_sleep_until(scene.calm, "the faults to end");
	if (!team->second.members.count)
		team->second = plan(members_alive(team->first.members), 1);
	take_part(member, &team->second);
}

static void start_team(uint32_t name, struct members members)
{
	struct team *team = arena_allocate(1, sizeof(*team));

	team->name = name;
	team->first = plan(members, (unsigned)random_between(1, 3 + 40 / members.count));
	team->first.timeout_ms = random_timeout_ms();
	for (uint32_t i = 0; i < members.count; i++) {
		struct member *member = arena_allocate(1, sizeof(*member));

		member->team = team;
		member->node = &scene.nodes[members.ids[i]];
		thread_create(member->node, run_member, member);
	}
}

static void start(void)
{
	start_team(0, scene_random_members(scene.node_count));
	if (random_one_in(3))
		start_team(1, scene_random_members(1 + random_below(scene.node_count)));
}

const struct workload groups_workload = { .start = start };
