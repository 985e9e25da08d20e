/* What every backend must do for barriers and allgathers. */
#include <pthread.h>

#include "cluster.h"

/* These make trees of three levels. In an emulator, where a node takes long to start, one does. */
#define MANY scaled(20, 10)
#define SEVERAL scaled(11, 5)

/* The same group on each of its members. */
struct team {
	struct cluster *cluster;
	const char *name;
	uint32_t count;
	dconn_node members[CLUSTER_MAX_NODES];
	struct dconn_group *groups[CLUSTER_MAX_NODES];
	struct ending *endings[CLUSTER_MAX_NODES]; /* of each member's latest call */
	atomic_uint arrivals;
};

/* Every `stride`th node from `first` on. No member has joined yet. */
static void team_plan(struct team *team, struct cluster *cluster, const char *name,
		      dconn_node first, uint32_t stride, uint32_t count)
{
	*team = (struct team){ .cluster = cluster, .name = name, .count = count };
	for (uint32_t i = 0; i < count; i++)
		team->members[i] = first + i * stride;
}

static void team_join(struct team *team, uint32_t index)
{
	assert_ok(dconn_group_create(team->cluster->dc[team->members[index]], team->name,
				     strlen(team->name), team->members, team->count,
				     &team->groups[index]));
}

static void team_join_all(struct team *team)
{
	for (uint32_t i = 0; i < team->count; i++)
		team_join(team, i);
}

static void team_of_all(struct team *team, struct cluster *cluster, const char *name)
{
	team_plan(team, cluster, name, 0, 1, cluster->nodes);
	team_join_all(team);
}

static void team_leave_all(struct team *team)
{
	for (uint32_t i = 0; i < team->count; i++)
		dconn_group_destroy(team->groups[i]);
}

static dconn_status call_barrier(struct team *team, uint32_t index, unsigned timeout_ms)
{
	team->endings[index] = cluster_ending(team->cluster);
	return dconn_group_barrier(team->groups[index], timeout_ms, ending_done,
				   team->endings[index]);
}

/* A part differs from those of all other members, rounds and teams. */
static uint32_t part_tag(const struct team *team, uint32_t index, uint32_t round)
{
	return (uint32_t)team->name[0] << 24 | round << 8 | index;
}

static size_t part_size(uint32_t index, uint32_t round)
{
	if (round % 8 == 6 || (index + round) % 5 == 0)
		return 0;
	return (index + round) % 23 == 1 ? 70000 : 8 + index * 13 + round;
}

static dconn_status call_allgather(struct team *team, uint32_t index, uint32_t round)
{
	const size_t size = part_size(index, round);
	uint8_t *part = pattern_create(part_tag(team, index, round), size);

	team->endings[index] = cluster_ending(team->cluster);
	const dconn_status status = dconn_group_allgather(team->groups[index], part, size, 0,
							  ending_gathered, team->endings[index]);

	free(part);
	return status;
}

static bool result_is_right(const struct team *team, const struct dconn_gathered *result,
			    uint32_t round)
{
	size_t total, size, offset = 0;
	const uint8_t *all = dconn_gathered_all(result, &total);

	for (uint32_t i = 0; i < team->count; i++, offset += size) {
		const uint8_t *part = dconn_gathered_part(result, i, &size);

		if (part != all + offset || size != part_size(i, round) ||
		    !pattern_matches(part, part_tag(team, i, round), size))
			return false;
	}
	return offset == total && !dconn_gathered_part(result, team->count, &size);
}

static void expect_results(struct team *team, uint32_t round)
{
	for (uint32_t i = 0; i < team->count; i++) {
		assert_ok(ending_status(team->endings[i]));
		assert_true(result_is_right(team, team->endings[i]->result, round));
	}
}

static void pass_allgather(struct team *team, uint32_t round)
{
	for (uint32_t i = 0; i < team->count; i++)
		assert_ok(call_allgather(team, i, round));
	expect_results(team, round);
}

/* One member's way through a series of collectives, on a thread of its own. */
struct runner {
	pthread_t thread;
	struct team *team;
	uint32_t index, rounds;
	unsigned longest_delay_us;
	const char *fault; /* NULL for none */
};

static const char *run_round(struct team *team, uint32_t index, uint32_t round)
{
	const bool gathers = round % 4 != 1;

	team->arrivals++;
	if ((gathers ? call_allgather(team, index, round) : call_barrier(team, index, 0)))
		return "a call was refused";
	if (!ending_wait(team->endings[index]) || team->endings[index]->status != DCONN_OK)
		return "a collective failed";
	if (team->arrivals < (round + 1) * team->count)
		return "a member left early";
	if (gathers && !result_is_right(team, team->endings[index]->result, round))
		return "a result is wrong";
	return NULL;
}

static void *run_member(void *argument)
{
	struct runner *runner = argument;
	unsigned seed = part_tag(runner->team, runner->index, runner->team->count);

	for (uint32_t round = 0; round < runner->rounds && !runner->fault; round++) {
		if (runner->longest_delay_us && rand_r(&seed) % 3 == 0)
			hold_for_us(rand_r(&seed) % runner->longest_delay_us);
		runner->fault = run_round(runner->team, runner->index, round);
	}
	return NULL;
}

static void run_teams(struct team *teams, size_t count, uint32_t rounds, unsigned longest_delay_us)
{
	struct runner runners[4 * CLUSTER_MAX_NODES];
	size_t started = 0;

	for (struct team *team = teams; team < teams + count; team++) {
		for (uint32_t i = 0; i < team->count; i++) {
			struct runner *runner = &runners[started++];

			*runner = (struct runner){ .team = team,
						   .index = i,
						   .rounds = rounds,
						   .longest_delay_us = longest_delay_us };
			assert_ok(pthread_create(&runner->thread, NULL, run_member, runner));
		}
	}
	for (size_t i = 0; i < started; i++)
		pthread_join(runners[i].thread, NULL);
	for (size_t i = 0; i < started; i++)
		if (runners[i].fault)
			fail_msg("%s", runners[i].fault);
}

static void groups_of_every_size(void **state)
{
	struct cluster *cluster = cluster_start(state, MANY);
	struct team team;

	for (uint32_t count = 1; count <= MANY; count++) {
		team_plan(&team, cluster, "size", (MANY - count) / 2, 1, count);
		team_join_all(&team);
		run_teams(&team, 1, scaled(8, 2), 2000);
	}
}

static void overlapping_groups_at_once(void **state)
{
	const uint32_t nodes = scaled(14, 6);
	struct cluster *cluster = cluster_start(state, nodes);
	struct team teams[5];

	team_plan(&teams[0], cluster, "all", 0, 1, nodes);
	team_plan(&teams[1], cluster, "twin of all", 0, 1, nodes);
	team_plan(&teams[2], cluster, "odd", 1, 2, nodes / 2);
	team_plan(&teams[3], cluster, "odd", 1, 4, (nodes + 2) / 4);
	team_plan(&teams[4], cluster, "high", 3, 1, nodes - 3);
	for (size_t i = 0; i < COUNT_OF(teams); i++)
		team_join_all(&teams[i]);
	run_teams(teams, COUNT_OF(teams), scaled(24, 4), 3000);
}

static void generations_back_to_back_keep_their_data(void **state)
{
	struct team team;

	team_of_all(&team, cluster_start(state, SEVERAL), "fast");
	run_teams(&team, 1, scaled(150, 24), 0);
}

static void a_barrier_waits_for_each_member(void **state)
{
	struct team team;

	team_of_all(&team, cluster_start(state, SEVERAL), "wait");
	for (uint32_t late = 0; late < team.count; late++) {
		for (uint32_t i = 1; i < team.count; i++)
			assert_ok(call_barrier(&team, (late + i) % team.count, 0));
		hold_for_us(10000);
		for (uint32_t i = 1; i < team.count; i++)
			assert_int_equal(team.endings[(late + i) % team.count]->calls, 0);
		assert_ok(call_barrier(&team, late, 0));
		for (uint32_t i = 0; i < team.count; i++)
			assert_ok(ending_status(team.endings[i]));
	}
}

static void other_nodes_are_not_needed(void **state)
{
	struct cluster *cluster = cluster_start(state, 6);
	struct team team;

	for (dconn_node node = 0; node < 6; node += 2)
		cluster_close(cluster, node);
	team_plan(&team, cluster, "odd", 1, 2, 3);
	team_join_all(&team);
	pass_allgather(&team, 0);
	for (size_t i = 0; i < cluster_letter_count(cluster); i++)
		assert_int_equal(cluster_letter(cluster, i)->to % 2, 1);
}

static void a_member_may_create_the_group_late(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct team team;

	team_plan(&team, cluster, "late", 0, 1, 3);
	for (uint32_t i = team.count; i-- > 0;) {
		team_join(&team, i);
		assert_ok(call_allgather(&team, i, 0));
		assert_ok(cluster_flush(cluster, i, 0));
	}
	expect_results(&team, 0);
}

static unsigned count_connected_ends(struct cluster *cluster)
{
	unsigned ends = 0;

	for (dconn_node a = 0; a < cluster->nodes; a++)
		for (dconn_node b = 0; b < cluster->nodes; b++)
			ends += dconn_peer_backend(cluster->dc[a], b) != NULL;
	return ends;
}

static void a_connected_group_needs_no_sideband(void **state)
{
	struct cluster *cluster = cluster_start(state, SEVERAL + 1);
	struct team team;

	team_of_all(&team, cluster, "ahead");
	for (uint32_t i = 0; i < team.count; i++)
		assert_ok(dconn_group_connect(team.groups[i]));
	assert_eventually(count_connected_ends(cluster) >= 2 * (team.count - 1));
	cluster_hold_sideband(cluster);
	pass_allgather(&team, 0);
}

/* The call is refused with `status`, or taken and ended with it. */
static void expect_failure(struct team *team, uint32_t index, dconn_status called,
			   dconn_status status)
{
	assert_int_equal(called == DCONN_OK ? ending_status(team->endings[index]) : called, status);
	assert_null(team->endings[index]->result);
	assert_int_equal(call_barrier(team, index, 0), status);
	assert_int_equal(call_allgather(team, index, 0), status);
}

static void a_time_out_poisons_all_until_they_rebuild(void **state)
{
	struct cluster *cluster = cluster_start(state, SEVERAL);
	const uint32_t absent = 1, impatient = SEVERAL - 1;
	struct team team, other;

	team_of_all(&team, cluster, "poisoned");
	team_of_all(&other, cluster, "other");
	pass_allgather(&team, 0);
	for (uint32_t i = 0; i < team.count; i++)
		if (i != absent)
			assert_ok(call_barrier(&team, i, i == impatient ? 30 : 0));
	for (uint32_t i = 0; i < team.count; i++)
		if (i != absent)
			expect_failure(&team, i, DCONN_OK, DCONN_ETIMEDOUT);
	expect_failure(&team, absent, call_barrier(&team, absent, 0), DCONN_ETIMEDOUT);
	pass_allgather(&other, 0);

	/* Each goes ahead at once, while the next ones still hold the poisoned group. */
	for (uint32_t i = team.count; i-- > 0;) {
		dconn_group_destroy(team.groups[i]);
		team_join(&team, i);
		assert_ok(call_allgather(&team, i, 1));
	}
	expect_results(&team, 1);
}

static dconn_status call_exchange(struct team *team, uint32_t index, uint32_t round,
				  unsigned timeout_ms)
{
	const size_t size = part_size(index, round);
	uint8_t *part = pattern_create(part_tag(team, index, round), size);

	team->endings[index] = cluster_ending(team->cluster);
	const dconn_status status =
		dconn_group_exchange(team->groups[index], &(struct dconn_exchange_name){ "name" },
				     part, size, timeout_ms, ending_gathered, team->endings[index]);

	free(part);
	return status;
}

static void an_exchange_that_times_out_spoils_no_other(void **state)
{
	struct cluster *cluster = cluster_start(state, SEVERAL);
	const uint32_t late = 1, impatient = SEVERAL - 1;
	struct ending *missed = cluster_ending(cluster);
	struct team team;

	team_of_all(&team, cluster, "exchanges");
	dconn_group_on_missed(team.groups[late], ending_done, missed);
	for (uint32_t i = 0; i < team.count; i++)
		if (i != late)
			assert_ok(call_exchange(&team, i, 0, i == impatient ? 30 : 0));
	for (uint32_t i = 0; i < team.count; i++)
		if (i != late)
			assert_int_equal(ending_status(team.endings[i]), DCONN_ETIMEDOUT);
	assert_int_equal(ending_status(missed), DCONN_ETIMEDOUT);
	pass_allgather(&team, 0);

	/* The others are in their second call before the late member makes its first. */
	for (uint32_t i = 0; i < team.count; i++)
		if (i != late)
			assert_ok(call_exchange(&team, i, 1, 600000));
	assert_int_equal(call_exchange(&team, late, 0, 0), DCONN_ETIMEDOUT);
	assert_ok(call_exchange(&team, late, 1, 0));
	expect_results(&team, 1);

	assert_ok(call_exchange(&team, late, 2, 0));
	dconn_group_destroy(team.groups[late]);
	assert_int_equal(ending_status(team.endings[late]), DCONN_ECANCELED);
}

static void a_time_limit_ends_with_its_call(void **state)
{
	struct team team;

	team_of_all(&team, cluster_start(state, 2), "limit");
	assert_ok(call_barrier(&team, 1, 0));
	assert_ok(cluster_flush(team.cluster, 1, 0));
	assert_ok(call_barrier(&team, 0, 20));
	assert_ok(ending_status(team.endings[0]));
	assert_ok(ending_status(team.endings[1]));

	assert_ok(call_allgather(&team, 0, 0));
	hold_for_us(60000);
	assert_ok(call_allgather(&team, 1, 0));
	expect_results(&team, 0);
}

static void different_collectives_are_a_mismatch(void **state)
{
	struct cluster *cluster = cluster_start(state, SEVERAL);
	dconn_status called[CLUSTER_MAX_NODES] = { 0 };
	struct team team;

	for (uint32_t odd_one = 0; odd_one < 4; odd_one++) {
		team_of_all(&team, cluster, "mismatch");
		for (uint32_t i = 0; i < team.count; i++)
			called[i] = i == odd_one ? call_barrier(&team, i, 0)
						 : call_allgather(&team, i, 0);
		for (uint32_t i = 0; i < team.count; i++)
			expect_failure(&team, i, called[i], DCONN_EMISMATCH);
		team_leave_all(&team);
	}
}

static void a_member_that_is_gone_fails_the_others(void **state)
{
	struct cluster *cluster = cluster_start(state, 4);
	struct team team;

	team_of_all(&team, cluster, "gone");
	for (uint32_t i = 0; i < 3; i++)
		assert_ok(call_barrier(&team, i, 0));
	cluster_close(cluster, 3);
	for (dconn_node node = 0; node < 3; node++)
		assert_ok(dconn_peer_gone(cluster->dc[node], 3));
	for (uint32_t i = 0; i < 3; i++)
		expect_failure(&team, i, DCONN_OK, DCONN_EUNREACH);
}

static void destroying_a_group_cancels_its_call_for_all(void **state)
{
	struct team team;

	team_of_all(&team, cluster_start(state, 4), "cancel");
	for (uint32_t i = 0; i < 3; i++)
		assert_ok(call_allgather(&team, i, 0));
	assert_int_equal(dconn_group_barrier(team.groups[2], 0, ending_done, NULL), DCONN_EBUSY);
	dconn_group_destroy(team.groups[2]);
	assert_int_equal(team.endings[2]->calls, 1);
	assert_int_equal(team.endings[2]->status, DCONN_ECANCELED);
	for (uint32_t i = 0; i < 2; i++)
		expect_failure(&team, i, DCONN_OK, DCONN_ECANCELED);
}

static void a_member_may_close_once_released_and_flushed(void **state)
{
	struct cluster *cluster = cluster_start(state, SEVERAL);
	struct team team;

	team_of_all(&team, cluster, "last");
	for (uint32_t i = 0; i < team.count; i++)
		assert_ok(call_allgather(&team, i, 0));
	for (uint32_t i = 0; i < team.count; i++) {
		assert_ok(ending_status(team.endings[i]));
		assert_ok(cluster_flush(cluster, i, 0));
		cluster_close(cluster, i);
	}
	expect_results(&team, 0); /* they outlive their instances */
}

static void expect_refusal(struct dconn *dc, const dconn_node *members, uint32_t count,
			   dconn_status status)
{
	struct dconn_group *group;

	assert_int_equal(dconn_group_create(dc, "g", 1, members, count, &group), status);
	assert_null(group);
}

static void bad_groups_and_calls_are_refused(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct dconn *dc = cluster->dc[1];
	struct team team;

	expect_refusal(dc, (dconn_node[]){ 1, 0 }, 2, DCONN_EUNSORTED);
	expect_refusal(dc, (dconn_node[]){ 0, 1, 1 }, 3, DCONN_EDUPLICATE);
	expect_refusal(dc, (dconn_node[]){ 0, 2 }, 2, DCONN_ENOTMEMBER);
	expect_refusal(dc, (dconn_node[]){ 1, 3 }, 2, DCONN_EINVAL);
	expect_refusal(dc, NULL, 0, DCONN_ENOTMEMBER);
	expect_refusal(dc, NULL, 2, DCONN_EINVAL);
	team_of_all(&team, cluster, "g");
	expect_refusal(dc, team.members, team.count, DCONN_EBUSY);

	struct dconn_group *group = team.groups[1];
	const size_t too_big = (size_t)DCONN_MAX_MESSAGE + 1;

	assert_int_equal(dconn_group_barrier(group, 0, NULL, NULL), DCONN_EINVAL);
	assert_int_equal(dconn_group_allgather(group, "x", 1, 0, NULL, NULL), DCONN_EINVAL);
	assert_int_equal(dconn_group_allgather(group, "x", too_big, 0, ending_gathered, NULL),
			 DCONN_ETOOBIG);
	assert_int_equal(cluster_letter_count(cluster), 0);
	pass_allgather(&team, 0);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(groups_of_every_size),
		cluster_test(overlapping_groups_at_once),
		cluster_test(generations_back_to_back_keep_their_data),
		cluster_test(a_barrier_waits_for_each_member),
		cluster_test(other_nodes_are_not_needed),
		cluster_test(a_member_may_create_the_group_late),
		cluster_test(a_connected_group_needs_no_sideband),
		cluster_test(a_time_out_poisons_all_until_they_rebuild),
		cluster_test(an_exchange_that_times_out_spoils_no_other),
		cluster_test(a_time_limit_ends_with_its_call),
		cluster_test(different_collectives_are_a_mismatch),
		cluster_test(a_member_that_is_gone_fails_the_others),
		cluster_test(destroying_a_group_cancels_its_call_for_all),
		cluster_test(a_member_may_close_once_released_and_flushed),
		cluster_test(bad_groups_and_calls_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
