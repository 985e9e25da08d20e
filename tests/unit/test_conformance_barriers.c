/* The three barriers on remote memory, on every backend. */
#include "areas.h"
#include "party.h"

#include <dconn/backend.h>

#include "util/clock.h"

static uint32_t first_nodes(uint32_t count)
{
	return (UINT32_C(1) << count) - 1;
}

static void prepare_and_link(struct party *party, struct cluster *cluster,
			     enum dconn_barrier_algorithm algorithm, uint32_t nodes)
{
	party_prepare(party, cluster, algorithm, nodes);
	party_link(party);
}

static void pass(struct party *party)
{
	party_start(party);
	party_join(party);
}

static void nobody_leaves_early_in_groups_of_every_size(void **state)
{
	struct cluster *cluster = cluster_start(state, scaled(17, 6));
	struct party party;

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		for (uint32_t count = 1; count <= cluster->nodes; count++) {
			prepare_and_link(&party, cluster, algorithm, first_nodes(count));
			party.rounds = scaled(5, 4);
			party.most_delay_us = 3000;
			pass(&party);
			party_destroy(&party);
		}
	}
}

static void nobody_leaves_early_in_overlapping_subsets_at_once(void **state)
{
	static const uint32_t subsets[] = { 0x1f, 0x15, 0x0e, 0x18, 0x1b, 0x1b };
	struct cluster *cluster = cluster_start(state, 5);
	static struct party parties[COUNT_OF(subsets)];

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		for (size_t i = 0; i < COUNT_OF(subsets); i++) {
			prepare_and_link(&parties[i], cluster, algorithm, subsets[i]);
			parties[i].rounds = scaled(12, 4);
			parties[i].most_delay_us = 1000;
			party_start(&parties[i]);
		}
		for (size_t i = 0; i < COUNT_OF(subsets); i++)
			party_join(&parties[i]);
	}
}

static void barriers_back_to_back_outlast_cut_links(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	static struct party party;

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		prepare_and_link(&party, cluster, algorithm, first_nodes(3));
		party.rounds = scaled(200, 30);
		party_start(&party);
		assert_eventually(party.guests[0].departures > party.rounds / 10);
		cut_link(cluster, algorithm % 2, 1 - algorithm % 2);
		party_join(&party);
	}
}

static void signals_are_native_where_the_backend_has_access(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const bool native = capabilities_of(cluster, 0) & DCONN_CAN_ACCESS;
	struct party party;

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		uint64_t before;

		prepare_and_link(&party, cluster, algorithm, first_nodes(2));
		pass(&party);
		cluster_exchange(cluster, 0, 1); /* the keys come before these */
		before = messages_between(cluster, 0, 1) + messages_between(cluster, 1, 0);
		party.rounds = 2;
		pass(&party);
		assert_int_equal(
			messages_between(cluster, 0, 1) + messages_between(cluster, 1, 0) == before,
			native);
	}
}

static void assert_poisoned(struct dconn_barrier *barrier, dconn_status status)
{
	assert_int_equal(dconn_barrier_wait(barrier, 0), status);
	assert_int_equal(dconn_barrier_wait_unchecked(barrier, 0), status);
}

static void a_missing_member_gives_a_time_out_then_poison(void **state)
{
	struct cluster *cluster = cluster_start(state, 4);
	struct party party;

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		for (uint32_t missing = 0; missing < 4; missing++) {
			prepare_and_link(&party, cluster, algorithm, first_nodes(4));
			pass(&party);
			party.timeout_ms = 30;
			for (uint32_t i = 1; i < 4; i++)
				guest_start(&party.guests[(missing + i) % 4]);
			for (uint32_t i = 1; i < 4; i++) {
				struct pending_connection *guest = &party.guests[(missing + i) % 4];

				assert_int_equal(guest_join(guest), DCONN_ETIMEDOUT);
				assert_poisoned(guest->barrier, DCONN_ETIMEDOUT);
			}
			/* All did arrive, so the latecomer may pass once. It has no time limit. */
			dconn_barrier_wait(party.guests[missing].barrier, 0);
			assert_poisoned(party.guests[missing].barrier, DCONN_ETIMEDOUT);
			party_destroy(&party);
		}
	}
}

static void a_member_that_is_gone_fails_all_that_wait(void **state)
{
	struct cluster *cluster = cluster_start(state, 4);
	static struct party parties[ALGORITHMS];

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		prepare_and_link(&parties[algorithm], cluster, algorithm, first_nodes(4));
		pass(&parties[algorithm]);
		for (uint32_t i = 0; i < 3; i++)
			guest_start(&parties[algorithm].guests[i]);
	}
	for (dconn_node node = 0; node < 2; node++) /* node 2 must learn it from them */
		assert_ok(dconn_peer_gone(cluster->dc[node], 3));
	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		for (uint32_t i = 0; i < 3; i++) {
			assert_int_equal(guest_join(&parties[algorithm].guests[i]), DCONN_EUNREACH);
			assert_poisoned(parties[algorithm].guests[i].barrier, DCONN_EUNREACH);
		}
	}
}

static void destroy_at_once(struct pending_connection *guest)
{
	dconn_barrier_destroy(guest->barrier);
}

/* As a launcher would, it tells the others that it has ended. */
static void flush_and_close_at_once(struct pending_connection *guest)
{
	static pthread_mutex_t closing = PTHREAD_MUTEX_INITIALIZER;
	struct cluster *cluster = guest->party->cluster;
	const dconn_node self = guest->party->members[guest - guest->party->guests];
	struct ending *ending = cluster_ending(cluster);

	if (dconn_flush(cluster->dc[self], 0, ending_done, ending) != DCONN_OK ||
	    !ending_wait(ending))
		guest->status = DCONN_ETIMEDOUT;
	pthread_mutex_lock(&closing);
	cluster_close(cluster, self);
	for (dconn_node node = 0; node < cluster->nodes; node++)
		if (cluster->dc[node])
			dconn_peer_gone(cluster->dc[node], self);
	pthread_mutex_unlock(&closing);
}

static void a_member_that_leaves_for_good_strands_nobody(void **state)
{
	struct party party;

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		struct cluster *cluster = cluster_start(state, 4);

		for (unsigned i = 0; i < 5; i++) {
			prepare_and_link(&party, cluster, algorithm, first_nodes(4));
			party.afterwards = i < 4 ? destroy_at_once : flush_and_close_at_once;
			party.rounds = 2;
			party.most_delay_us = 1000;
			pass(&party);
		}
	}
}

static uint64_t thread_time_us(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_nsec / 1000;
}

static void a_long_wait_sleeps(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	uint64_t began, used;
	struct party party;

	prepare_and_link(&party, cluster, DCONN_BARRIER_LINEAR, first_nodes(2));
	began = clock_ms();
	used = thread_time_us();
	assert_int_equal(dconn_barrier_wait(party.guests[0].barrier, 400), DCONN_ETIMEDOUT);
	assert_true(clock_ms() - began >= 400);
	assert_in_range(thread_time_us() - used, 0, 200000);
}

static void bad_lists_and_handles_are_refused(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct dconn *dc = cluster->dc[1];
	struct dconn_barrier *barrier;
	struct party party, others[3];

	for (unsigned algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
		assert_int_equal(
			dconn_barrier_prepare(dc, algorithm, (dconn_node[]){ 1, 0 }, 2, &barrier),
			DCONN_EUNSORTED);
		assert_int_equal(
			dconn_barrier_prepare(dc, algorithm, (dconn_node[]){ 1, 1 }, 2, &barrier),
			DCONN_EDUPLICATE);
		assert_int_equal(
			dconn_barrier_prepare(dc, algorithm, (dconn_node[]){ 0, 2 }, 2, &barrier),
			DCONN_ENOTMEMBER);
		assert_int_equal(
			dconn_barrier_prepare(dc, algorithm, (dconn_node[]){ 1, 3 }, 2, &barrier),
			DCONN_EINVAL);
	}
	assert_int_equal(dconn_barrier_prepare(dc, ALGORITHMS, (dconn_node[]){ 1 }, 1, &barrier),
			 DCONN_EINVAL);
	assert_null(barrier);

	party_prepare(&party, cluster, DCONN_BARRIER_TREE, 0x3);
	party_prepare(&others[0], cluster, DCONN_BARRIER_LINEAR, 0x3);
	party_prepare(&others[1], cluster, DCONN_BARRIER_TREE, 0x7);
	party_prepare(&others[2], cluster, DCONN_BARRIER_TREE, 0x3);
	const struct dconn_barrier_handle wrong[][2] = {
		{ party.handles[0], others[0].handles[1] },
		{ party.handles[0], others[1].handles[1] },
		{ others[2].handles[0], party.handles[1] },
		{ party.handles[1], party.handles[0] },
		{ party.handles[0] },
	};

	barrier = party.guests[0].barrier;
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_int_equal(dconn_barrier_link(barrier, wrong[i], 2), DCONN_EMISMATCH);
	assert_int_equal(dconn_barrier_link(barrier, party.handles, 1), DCONN_EINVAL);
	assert_int_equal(dconn_barrier_link(barrier, NULL, 2), DCONN_EINVAL);
	party_link(&party);
	assert_int_equal(dconn_barrier_link(barrier, party.handles, 2), DCONN_EINVAL);
	pass(&party);
}

struct attempt {
	struct dconn_barrier *barrier;
	struct ending *ending;
};

static void wait_in_callback(void *context, dconn_status status)
{
	const struct attempt *attempt = context;

	ending_done(attempt->ending, dconn_barrier_wait(attempt->barrier, 0));
}

static void *wait_and_report(void *attempt)
{
	wait_in_callback(attempt, DCONN_OK);
	return NULL;
}

static void misuse_is_refused_and_poisons_nothing(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct attempt attempts[3];
	pthread_t threads[2];
	struct party party;

	party_prepare(&party, cluster, DCONN_BARRIER_TREE, 0x1);
	assert_ok(dconn_barrier_wait(party.guests[0].barrier, 0)); /* alone, and not even linked */
	assert_ok(dconn_barrier_wait_unchecked(party.guests[0].barrier, 0));
	party_prepare(&party, cluster, DCONN_BARRIER_TREE, 0x3);
	assert_int_equal(dconn_barrier_wait(NULL, 0), DCONN_EINVAL);
	assert_int_equal(dconn_barrier_wait(party.guests[0].barrier, 0), DCONN_EINVAL);
	party_link(&party);
	for (size_t i = 0; i < COUNT_OF(attempts); i++)
		attempts[i] = (struct attempt){ party.guests[0].barrier, cluster_ending(cluster) };
	assert_ok(dconn_flush(cluster->dc[0], 0, wait_in_callback, &attempts[2]));
	assert_int_equal(ending_status(attempts[2].ending), DCONN_EINVAL);

	/* Of two threads, one waits and the other is refused. */
	for (size_t i = 0; i < 2; i++)
		assert_ok(pthread_create(&threads[i], NULL, wait_and_report, &attempts[i]));
	assert_eventually(attempts[0].ending->calls + attempts[1].ending->calls == 1);
	assert_ok(dconn_barrier_wait(party.guests[1].barrier, PATIENCE_SECONDS * 1000));
	for (size_t i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(attempts[0].ending->status + attempts[1].ending->status, DCONN_EBUSY);
	dconn_barrier_destroy(NULL);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(nobody_leaves_early_in_groups_of_every_size),
		cluster_test(nobody_leaves_early_in_overlapping_subsets_at_once),
		cluster_test(barriers_back_to_back_outlast_cut_links),
		cluster_test(signals_are_native_where_the_backend_has_access),
		cluster_test(a_missing_member_gives_a_time_out_then_poison),
		cluster_test(a_member_that_is_gone_fails_all_that_wait),
		cluster_test(a_member_that_leaves_for_good_strands_nobody),
		cluster_test(a_long_wait_sleeps),
		cluster_test(bad_lists_and_handles_are_refused),
		cluster_test(misuse_is_refused_and_poisons_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
