/* The leader and its log, on every backend. */
#include "areas.h"
#include "lib/replog/batch.h"
#include "lib/replog/state.h"
#include "replicas.h"

#define BRISK_MS scaled(5, 100)

static void the_lowest_leads_and_all_get_its_entries(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);

	for (uint32_t tag = 0; tag < 4; tag++)
		replica_commit(cluster, 0, tag, tag + 1);
	replica_commit(cluster, 0, 4, 50);
	for (dconn_node node = 0; node < 3; node++)
		expect_entries(node, 50);
}

static void a_lone_candidate_is_its_own_majority(void **state)
{
	struct cluster *cluster = replicas_start(state, 1);
	struct ending *empty = cluster_ending(cluster);

	replica_commit(cluster, 0, 0, 3);
	expect_entries(0, 3);
	assert_ok(dconn_log_append(replicas[0].log, NULL, 0, ending_done, empty));
	assert_ok(ending_status(empty));
	assert_int_equal(replicas[0].count, 4);
}

static void a_candidate_that_comes_late_catches_up_and_leads(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	for (dconn_node node = 1; node < 3; node++) {
		replica_create(cluster, node);
		assert_ok(dconn_log_start(replicas[node].log, ENDLESS_MS));
	}
	await_leader(1, 1);
	replica_commit(cluster, 1, 0, 10);
	replica_create(cluster, 0);
	assert_ok(dconn_log_start(replicas[0].log, ENDLESS_MS));
	await_leader(0, 0);
	assert_int_equal(replicas[0].count_when_named, 10);
	replica_commit(cluster, 0, 10, 12);
	for (dconn_node node = 0; node < 3; node++)
		expect_entries(node, 12);
}

static void after_a_crash_the_next_recovers_what_it_missed(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);

	replica_commit(cluster, 0, 0, 5);
	assert_ok(dconn_log_stop(replicas[1].log));
	replica_commit(cluster, 0, 5, 20);
	replica_crash(cluster, 0);
	await_leader(2, DCONN_NO_LEADER);
	assert_ok(dconn_log_start(replicas[1].log, ENDLESS_MS));
	await_leader(1, 1);
	assert_int_equal(replicas[1].count_when_named, 20);
	replica_commit(cluster, 1, 20, 22);
	expect_entries(1, 22);
	expect_entries(2, 22);
	assert_ok(cluster_flush(cluster, 1, 0));
	assert_int_equal(cluster_unreachable(cluster, 1, 0), 0);
}

static struct dconn_log snapshot(dconn_node node)
{
	pthread_mutex_t *lock = &replicas[node].log->logs->lock;

	pthread_mutex_lock(lock);
	const struct dconn_log copy = *replicas[node].log;

	pthread_mutex_unlock(lock);
	return copy;
}

/* As node 0 would write this entry next, but with no commit to follow. */
static struct ending *write_to_inbox(struct cluster *cluster, const struct dconn_log *follower,
				     uint32_t tag)
{
	const struct dconn_handle handle = dconn_region_handle(follower->inbox.region);
	uint8_t record[MOST_RECORD_SIZE], bytes[BATCH_HEADER_SIZE + MOST_RECORD_SIZE];
	const struct batch batch = { follower->inbox.nonce,
				     follower->store.extent.length,
				     { record, sizeof(uint32_t) + entry_size(tag) } };
	uint8_t *entry = pattern_create(tag, entry_size(tag));
	struct ending *ending = cluster_ending(cluster);

	store_u32(record, entry_size(tag));
	memcpy(record + sizeof(uint32_t), entry, entry_size(tag));
	free(entry);
	batch_encode(&batch, bytes);
	assert_ok(dconn_write(cluster->dc[0], &handle, follower->inbox.taken, bytes,
			      batch_size(&batch), ending_done, ending));
	return ending;
}

static void an_entry_that_has_only_landed_is_recovered(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);

	replica_commit(cluster, 0, 0, 3);
	expect_entries(2, 3);
	const struct dconn_log follower = snapshot(2);

	assert_ok(ending_status(write_to_inbox(cluster, &follower, 3)));
	replica_crash(cluster, 0);
	await_leader(1, 1);
	assert_int_equal(replicas[1].count_when_named, 4);
	expect_entries(2, 4);
}

/* With brisk rounds a busy machine may depose any leader, so this may commit the tag twice. */
static bool commits(struct cluster *cluster, dconn_node at, uint32_t tag)
{
	struct ending *ending = cluster_ending(cluster);

	return replica_append(at, tag, ending) == DCONN_OK && ending_status(ending) == DCONN_OK;
}

static void a_silent_leader_is_deposed_and_its_writes_fail_at_the_followers(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);
	struct ending *append = cluster_ending(cluster), *writes[3];
	struct dconn_log before[3];

	for (uint32_t tag = 0; tag < 3; tag++)
		replica_commit(cluster, 0, tag, tag + 1);
	for (dconn_node node = 1; node < 3; node++) {
		expect_entries(node, 3);
		before[node] = snapshot(node);
	}
	cluster_freeze(cluster, 0);
	for (dconn_node node = 1; node < 3; node++)
		assert_ok(dconn_log_start(replicas[node].log, BRISK_MS));
	assert_eventually(commits(cluster, 1, 10));

	for (dconn_node node = 1; node < 3; node++)
		writes[node] = write_to_inbox(cluster, &before[node], 99);
	assert_ok(replica_append(0, 99, append)); /* it knows no better */
	cluster_thaw(cluster);
	assert_int_equal(ending_status(writes[1]), DCONN_EDENIED);
	assert_int_equal(ending_status(writes[2]), DCONN_EDENIED);
	assert_int_equal(ending_status(append), DCONN_EDEPOSED);

	assert_ok(dconn_log_start(replicas[0].log, BRISK_MS));
	assert_eventually(commits(cluster, 0, 11));
	expect_agreement(cluster, 11);
	assert_true(count_tag(0, 10) > 0);
	assert_int_equal(count_tag(0, 99), 0);
}

static void a_reset_deposes_a_live_leader_only_until_it_is_back(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);

	replica_commit(cluster, 0, 0, 2);
	cluster_exchange(cluster, 1, 2);
	cluster_hold_sideband(cluster);
	for (dconn_node node = 1; node < 3; node++)
		cut_link(cluster, node, 0);
	await_leader(1, 1);
	replica_commit(cluster, 1, 2, 4);
	cluster_release_sideband(cluster);
	await_leader(2, 0);
	assert_eventually(commits(cluster, 0, 4));
	expect_agreement(cluster, 4);
	assert_int_equal(count_tag(0, 3), 1);
}

static void a_minority_has_no_leader(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);

	assert_ok(dconn_log_stop(replicas[1].log));
	assert_ok(dconn_log_stop(replicas[2].log));
	await_leader(0, DCONN_NO_LEADER);
	assert_int_equal(replica_append(0, 9, NULL), DCONN_ENOTLEADER);
	assert_ok(dconn_log_start(replicas[2].log, ENDLESS_MS));
	await_leader(0, 0);
	replica_commit(cluster, 0, 0, 2);
	expect_entries(2, 2);
	assert_int_equal(replicas[1].count, 0);
	assert_int_equal(dconn_log_leader(replicas[1].log), DCONN_NO_LEADER);
}

static void a_stop_cancels_the_appends_and_keeps_the_entries(void **state)
{
	struct cluster *cluster = replicas_start(state, 2);
	struct ending *ending = cluster_ending(cluster);

	cluster_freeze(cluster, 0); /* so that it cannot learn that the write has landed */
	assert_ok(replica_append(0, 0, ending));
	assert_ok(dconn_log_stop(replicas[0].log));
	assert_int_equal(ending->calls, 1);
	assert_int_equal(ending->status, DCONN_ECANCELED);
	assert_int_equal(replica_append(0, 9, NULL), DCONN_ENOTLEADER);
	assert_ok(dconn_log_start(replicas[0].log, ENDLESS_MS));
	cluster_thaw(cluster);
	expect_entries(0, 1);
	expect_entries(1, 1);
}

static void entries_agree_however_candidates_stop_and_start(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);
	const uint32_t turns = scaled(60, 12);
	struct ending *endings[CAPACITY] = { NULL };

	for (uint32_t turn = 0; turn < turns; turn++) {
		const dconn_node victim = turn % 4 % 3;
		dconn_node leader = 0;

		endings[turn] = cluster_ending(cluster);
		assert_eventually(replica_append(leader++ % 3, turn, endings[turn]) == DCONN_OK);
		assert_ok(dconn_log_stop(replicas[victim].log));
		hold_for_us(turn % 3 * 500);
		assert_ok(dconn_log_start(replicas[victim].log, ENDLESS_MS));
	}
	assert_eventually(commits(cluster, 0, turns));
	expect_agreement(cluster, turns);
	for (uint32_t turn = 0; turn < turns; turn++)
		assert_in_range(count_tag(0, turn), ending_status(endings[turn]) == DCONN_OK, 1);
}

static void a_refused_append_leaves_the_log_unchanged(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);
	struct ending *never = cluster_ending(cluster);
	const uint8_t large[DCONN_MAX_ENTRY + 1] = { 0 };

	replica_commit(cluster, 0, 0, 2);
	assert_int_equal(
		dconn_log_append(replicas[0].log, large, sizeof(large), ending_done, never),
		DCONN_ETOOBIG);
	assert_int_equal(dconn_log_append(replicas[0].log, NULL, 1, ending_done, never),
			 DCONN_EINVAL);
	assert_int_equal(replica_append(1, 999, never), DCONN_ENOTLEADER);
	replica_commit(cluster, 0, 2, CAPACITY);
	assert_int_equal(replica_append(0, 999, never), DCONN_ELOGFULL);
	assert_ok(dconn_log_stop(replicas[0].log));
	await_leader(1, 1);
	assert_int_equal(replica_append(1, 999, never), DCONN_ELOGFULL);
	for (dconn_node node = 0; node < 3; node++)
		expect_entries(node, CAPACITY);
	assert_int_equal(never->calls, 0);
}

static void memos_of_an_old_leader_are_ignored(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);
	const struct dconn_log old = snapshot(0);

	assert_ok(dconn_log_stop(replicas[0].log));
	await_leader(2, 1);
	await_leader(1, 1); /* a follower may hear of it first */
	replica_commit(cluster, 1, 0, 2);
	const uint64_t term = snapshot(1).term;

	for (dconn_node to = 1; to < 3; to++) {
		for (enum log_msg_kind kind = LOG_MSG_REQUEST; kind < LOG_MSG_KINDS; kind++) {
			const struct log_msg memo = {
				old.id, kind, .term = old.term, .extent = { old.term, 5, 5 },
				.inbox = dconn_region_handle(old.inbox.region)
			};

			assert_true(log_msg_send(peer_find(cluster->dc[0], to), &memo));
		}
		cluster_exchange(cluster, 0, to);
	}
	replica_commit(cluster, 1, 2, 4);
	expect_entries(1, 4);
	expect_entries(2, 4);
	assert_int_equal(snapshot(1).term, term);
}

/* Else two that had forgotten their entries could outvote the one that has them. */
static void a_log_that_is_made_again_is_a_new_one(void **state)
{
	struct cluster *cluster = replicas_start(state, 3);

	replica_commit(cluster, 0, 0, 5);
	expect_entries(2, 5);
	for (dconn_node node = 0; node < 2; node++)
		dconn_log_destroy(replicas[node].log);
	for (dconn_node node = 0; node < 2; node++) {
		replica_create(cluster, node);
		assert_ok(dconn_log_start(replicas[node].log, ENDLESS_MS));
	}
	await_leader(0, 0);
	replica_commit(cluster, 0, 0, 2);
	expect_entries(1, 2);
	await_leader(2, DCONN_NO_LEADER);
	expect_entries(2, 5);
}

static void destroy_own_log(void *calls, uint64_t index, const void *data, size_t size)
{
	dconn_log_destroy(replicas[0].log);
	*(atomic_uint *)calls += pattern_matches(data, 0, size);
}

static void a_callback_may_destroy_its_log(void **state)
{
	struct cluster *cluster = cluster_start(state, 1);
	struct ending *second = cluster_ending(cluster);
	static atomic_uint calls;

	calls = 0;
	assert_ok(dconn_log_create(cluster->dc[0], NULL, 0, (dconn_node[]){ 0 }, 1, 2, NULL,
				   destroy_own_log, &calls, &replicas[0].log));
	assert_ok(dconn_log_start(replicas[0].log, ENDLESS_MS));
	assert_eventually(dconn_log_leader(replicas[0].log) == 0);
	cluster_freeze(cluster, 0);
	assert_ok(replica_append(0, 0, NULL));
	assert_ok(replica_append(0, 0, second));
	cluster_thaw(cluster);
	assert_ok(ending_status(second));
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(calls, 1);
}

static dconn_status create(struct cluster *cluster, const dconn_node *nodes, uint32_t count,
			   uint32_t capacity)
{
	return dconn_log_create(cluster->dc[0], "", 0, nodes, count, capacity, NULL, NULL, NULL,
				&replicas[0].log);
}

static void bad_arguments_are_refused(void **state)
{
	const dconn_node nodes[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
	struct cluster *cluster = *state;

	cluster->nodes = COUNT_OF(nodes);
	assert_ok(cluster_open(cluster, 0, NULL));
	assert_int_equal(create(cluster, nodes, DCONN_MAX_CANDIDATES + 1, 1), DCONN_EINVAL);
	assert_int_equal(create(cluster, nodes, 3, 0), DCONN_EINVAL);
	assert_int_equal(create(cluster, nodes, 3, DCONN_MAX_CAPACITY + 1), DCONN_EINVAL);
	assert_int_equal(create(cluster, nodes + 1, 3, 1), DCONN_ENOTMEMBER);
	assert_int_equal(create(cluster, (dconn_node[]){ 1, 0 }, 2, 1), DCONN_EUNSORTED);
	assert_int_equal(create(cluster, (dconn_node[]){ 0, 0 }, 2, 1), DCONN_EDUPLICATE);
	assert_int_equal(create(cluster, (dconn_node[]){ 0, 10 }, 2, 1), DCONN_EINVAL);
	assert_null(replicas[0].log);
	dconn_log_destroy(NULL);

	assert_ok(create(cluster, nodes, DCONN_MAX_CANDIDATES, 1));
	assert_int_equal(dconn_log_start(replicas[0].log, 0), DCONN_EINVAL);
	assert_int_equal(dconn_log_start(replicas[0].log, 60001), DCONN_EINVAL);
	assert_int_equal(replica_append(0, 0, NULL), DCONN_ENOTLEADER);
	assert_ok(dconn_log_stop(replicas[0].log));
	assert_int_equal(create(cluster, nodes, DCONN_MAX_CANDIDATES, 1), DCONN_EBUSY);
	assert_ok(cluster_flush(cluster, 0, 0));
	assert_int_equal(cluster_letter_count(cluster), 0);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(the_lowest_leads_and_all_get_its_entries),
		cluster_test(after_a_crash_the_next_recovers_what_it_missed),
		cluster_test(an_entry_that_has_only_landed_is_recovered),
		cluster_test(a_silent_leader_is_deposed_and_its_writes_fail_at_the_followers),
		cluster_test(a_reset_deposes_a_live_leader_only_until_it_is_back),
		cluster_test(entries_agree_however_candidates_stop_and_start),
		cluster_test(a_refused_append_leaves_the_log_unchanged),
	};
	const struct CMUnitTest on_tcp_alone[] = {
		cluster_test(a_lone_candidate_is_its_own_majority),
		cluster_test(a_candidate_that_comes_late_catches_up_and_leads),
		cluster_test(a_minority_has_no_leader),
		cluster_test(a_stop_cancels_the_appends_and_keeps_the_entries),
		cluster_test(memos_of_an_old_leader_are_ignored),
		cluster_test(a_log_that_is_made_again_is_a_new_one),
		cluster_test(a_callback_may_destroy_its_log),
		cluster_test(bad_arguments_are_refused),
	};
	const int failed = cmocka_run_group_tests(tests, NULL, NULL);

	return failed + cluster_run_on_tcp_alone(on_tcp_alone);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
