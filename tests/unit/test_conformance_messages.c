/* What every backend must do for messages while all goes well. */
#include <pthread.h>
#include <time.h>

#include "cluster.h"

#define MIB ((size_t)1 << 20)

/* Mostly small, and now and then large enough for a backend to take another path. */
static size_t mixed_size(uint32_t tag)
{
	return tag % 29 == 7 ? scaled(150000, 70000) + tag : tag * 37 % 3000;
}

/* Nothing more comes once the sender has flushed. */
static void expect_total(struct cluster *cluster, dconn_node from, dconn_node to, size_t count)
{
	assert_ok(cluster_flush(cluster, from, 0));
	assert_eventually(cluster_received(cluster, from, to) >= count);
	assert_int_equal(cluster_received(cluster, from, to), count);
	assert_int_equal(cluster_unreachable(cluster, from, to), 0);
}

static void the_first_send_connects(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	assert_int_equal(cluster_letter_count(cluster), 0);
	assert_null(dconn_peer_backend(cluster->dc[0], 1));
	cluster_exchange(cluster, 0, 1);
	assert_string_equal(dconn_peer_backend(cluster->dc[0], 1), cluster_backend());
	assert_string_equal(dconn_peer_backend(cluster->dc[1], 0), cluster_backend());
	assert_null(dconn_peer_backend(cluster->dc[0], 2));
	assert_int_equal(cluster_letter_count(cluster), 1);
}

static void a_connection_made_ahead_needs_no_more_sideband(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	assert_ok(dconn_connect(cluster->dc[1], 0));
	assert_eventually(dconn_peer_backend(cluster->dc[0], 1));
	cluster_hold_sideband(cluster);
	cluster_exchange(cluster, 0, 1);
}

static void sizes_around_every_power_of_two(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	for (size_t power = 1; power <= scaled(2 * MIB, MIB / 4); power *= 2) {
		for (size_t size = power - 1; size <= power + 1; size++)
			assert_ok(cluster_send(cluster, 0, 1, size, size));
		for (size_t size = power - 1; size <= power + 1; size++)
			cluster_expect(cluster, 0, 1, size, size);
	}
	assert_ok(dconn_send(cluster->dc[0], 1, NULL, 0));
	cluster_expect(cluster, 0, 1, 0, 0);
}

static void large_messages_both_ways_at_once(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const size_t size = scaled(24, 3) * MIB + 3;

	for (dconn_node node = 0; node < 2; node++)
		assert_ok(cluster_send(cluster, node, !node, node, size));
	for (dconn_node node = 0; node < 2; node++)
		cluster_expect(cluster, node, !node, node, size);
}

static void small_messages_do_not_overtake_large_ones(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const uint32_t count = scaled(2000, 300);

	for (uint32_t tag = 0; tag < count; tag++)
		assert_ok(cluster_send(cluster, 1, 0, tag, mixed_size(tag)));
	for (uint32_t tag = 0; tag < count; tag++)
		cluster_expect(cluster, 1, 0, tag, mixed_size(tag));
	expect_total(cluster, 1, 0, count);
}

static void send_all_to_all(struct cluster *cluster, uint32_t count)
{
	for (uint32_t tag = 0; tag < count; tag++)
		for (dconn_node from = 0; from < cluster->nodes; from++)
			for (dconn_node to = 0; to < cluster->nodes; to++)
				if (from != to)
					assert_ok(cluster_send(cluster, from, to, tag + from * to,
							       mixed_size(tag)));
}

static void expect_all_to_all(struct cluster *cluster, uint32_t count)
{
	for (dconn_node from = 0; from < cluster->nodes; from++) {
		for (dconn_node to = 0; to < cluster->nodes; to++) {
			if (from == to)
				continue;
			for (uint32_t tag = 0; tag < count; tag++)
				cluster_expect(cluster, from, to, tag + from * to, mixed_size(tag));
			expect_total(cluster, from, to, count);
		}
	}
}

static void all_to_all(void **state)
{
	struct cluster *cluster = cluster_start(state, scaled(10, 4));

	send_all_to_all(cluster, 10);
	expect_all_to_all(cluster, 10);
}

static void both_ends_begin_at_once(void **state)
{
	struct cluster *cluster = cluster_start(state, scaled(6, 3));
	const size_t requests = (size_t)cluster->nodes * (cluster->nodes - 1);

	cluster_hold_sideband(cluster);
	send_all_to_all(cluster, 10);
	assert_eventually(cluster_letter_count(cluster) == requests);
	cluster_release_sideband(cluster);
	expect_all_to_all(cluster, 10);
	assert_int_equal(cluster_letter_count(cluster), requests);
}

static void a_repeated_request_is_ignored(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_exchange(cluster, 0, 1);
	const struct letter *request = cluster_letter(cluster, 0);

	assert_ok(dconn_sideband_input(cluster->dc[1], request->bytes, request->size));
	cluster_exchange(cluster, 0, 1);
	assert_int_equal(cluster_letter_count(cluster), 1);
}

#define SENDERS 8
#define PER_SENDER scaled(400, 40)

struct sender {
	pthread_t thread;
	struct cluster *cluster;
	uint32_t index; /* its node is the lowest bit */
	dconn_status status;
};

static size_t tagged_size(uint32_t tag)
{
	return sizeof(tag) + mixed_size(tag);
}

static void *run_sender(void *argument)
{
	struct sender *sender = argument;
	const dconn_node node = sender->index % 2;

	for (uint32_t i = 0; i < PER_SENDER && sender->status == DCONN_OK; i++) {
		const uint32_t tag = i * SENDERS + sender->index;

		sender->status = cluster_send(sender->cluster, node, !node, tag, tagged_size(tag));
	}
	return NULL;
}

static void expect_each_sender_in_order(struct cluster *cluster, dconn_node from)
{
	uint32_t next[SENDERS] = { 0 }, tag;

	for (uint32_t i = 0; i < SENDERS / 2 * PER_SENDER; i++) {
		const struct letter *letter = cluster_take(cluster, from, !from);

		memcpy(&tag, letter->bytes, sizeof(tag));
		assert_int_equal(tag / SENDERS, next[tag % SENDERS]++);
		assert_int_equal(letter->size, tagged_size(tag));
		assert_true(pattern_matches(letter->bytes, tag, letter->size));
	}
	expect_total(cluster, from, !from, (size_t)SENDERS / 2 * PER_SENDER);
}

static void many_threads_send_at_once(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct sender senders[SENDERS];

	for (uint32_t i = 0; i < SENDERS; i++) {
		senders[i] = (struct sender){ .cluster = cluster, .index = i };
		assert_ok(pthread_create(&senders[i].thread, NULL, run_sender, &senders[i]));
	}
	for (uint32_t i = 0; i < SENDERS; i++)
		pthread_join(senders[i].thread, NULL);
	for (uint32_t i = 0; i < SENDERS; i++)
		assert_ok(senders[i].status);
	expect_each_sender_in_order(cluster, 0);
	expect_each_sender_in_order(cluster, 1);
}

/* Returns once the node has told its peer. */
static void disconnect(struct cluster *cluster, dconn_node node)
{
	const size_t letters = cluster_letter_count(cluster);

	assert_ok(dconn_disconnect(cluster->dc[node], !node));
	assert_eventually(cluster_letter_count(cluster) > letters);
}

static void either_end_reopens_what_either_closed(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	for (uint32_t round = 0; round < scaled(100, 12); round++) {
		const dconn_node opener = round % 2, closer = round / 2 % 2;
		const size_t size = round % 3 ? 10 : 200000;

		assert_ok(cluster_send(cluster, opener, !opener, round, size));
		cluster_expect(cluster, opener, !opener, round, size);
		assert_ok(cluster_flush(cluster, opener, 0));
		disconnect(cluster, closer);
	}
}

/* One end closes, as its own queue is empty, while the other has messages on the way. */
static void a_disconnect_under_traffic_loses_nothing(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	const uint32_t rounds = scaled(60, 8), burst = scaled(60, 10);

	for (uint32_t round = 0; round < rounds; round++) {
		const dconn_node from = round % 2;
		const uint32_t first = round * burst;

		cluster_exchange(cluster, from, !from);
		for (uint32_t tag = first; tag < first + burst; tag++) {
			assert_ok(cluster_send(cluster, from, !from, tag, mixed_size(tag)));
			if (tag % burst == round)
				assert_ok(dconn_disconnect(cluster->dc[!from], from));
			if (tag % burst == round && round % 5 == 0)
				assert_ok(dconn_disconnect(cluster->dc[from], !from));
		}
		for (uint32_t tag = first; tag < first + burst; tag++)
			cluster_expect(cluster, from, !from, tag, mixed_size(tag));
	}
	expect_total(cluster, 0, 1, rounds + rounds / 2 * burst);
	expect_total(cluster, 1, 0, rounds + rounds / 2 * burst);
	assert_true(cluster_letter_count(cluster) > 2);
}

/* Returns how many fitted. The library's own probes, one a second, take up places too. */
static uint32_t fill(struct cluster *cluster, uint32_t limit, size_t size)
{
	const time_t began = time(NULL);
	uint32_t count = 0;

	while (count < limit && cluster_send(cluster, 0, 1, count, size) == DCONN_OK)
		count++;
	assert_int_equal(cluster_send(cluster, 0, 1, count, size), DCONN_EFULL);
	assert_in_range(limit - count, 0, size < MIB ? time(NULL) - began + 1 : 0);
	return count;
}

/* With the peer stopped, so that it confirms nothing. */
static void fill_and_drain(struct cluster *cluster, uint32_t limit, size_t size)
{
	cluster_exchange(cluster, 0, 1);
	assert_ok(cluster_flush(cluster, 0, 0));
	cluster_freeze(cluster, 1);
	const uint32_t count = fill(cluster, limit, size);

	assert_int_equal(cluster_flush(cluster, 0, 20), DCONN_ETIMEDOUT);
	cluster_exchange(cluster, 0, 2);

	cluster_thaw(cluster);
	expect_total(cluster, 0, 1, 1 + count);
	assert_ok(cluster_send(cluster, 0, 1, count, size));
	for (uint32_t tag = 0; tag <= count; tag++)
		cluster_expect(cluster, 0, 1, tag, size);
}

static void a_queue_is_bounded_in_messages(void **state)
{
	fill_and_drain(cluster_start(state, 3), DCONN_QUEUE_MESSAGES, 4);
}

static void a_queue_is_bounded_in_bytes(void **state)
{
	fill_and_drain(cluster_start(state, 3), DCONN_QUEUE_BYTES / MIB, MIB);
}

static void a_flush_waits_for_the_peer(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct ending *flush = cluster_ending(cluster);

	assert_ok(cluster_flush(cluster, 0, 0));
	cluster_hold_sideband(cluster);
	assert_ok(cluster_send(cluster, 0, 1, 1, MIB));
	assert_ok(dconn_flush(cluster->dc[0], 0, ending_done, flush));
	assert_int_equal(dconn_flush(cluster->dc[0], 0, ending_done, flush), DCONN_EBUSY);
	hold_for_us(20000);
	assert_int_equal(flush->calls, 0);

	cluster_release_sideband(cluster);
	assert_ok(ending_status(flush));
	cluster_close(cluster, 0);
	cluster_expect(cluster, 0, 1, 1, MIB);
}

static void bad_sends_are_refused(void **state)
{
	struct dconn *dc = cluster_start(state, 2)->dc[0];
	const dconn_node bad_nodes[] = { 0, 2, UINT32_MAX };

	for (size_t i = 0; i < COUNT_OF(bad_nodes); i++) {
		assert_int_equal(dconn_send(dc, bad_nodes[i], "x", 1), DCONN_EINVAL);
		assert_int_equal(dconn_connect(dc, bad_nodes[i]), DCONN_EINVAL);
		assert_int_equal(dconn_disconnect(dc, bad_nodes[i]), DCONN_EINVAL);
		assert_int_equal(dconn_peer_gone(dc, bad_nodes[i]), DCONN_EINVAL);
		assert_null(dconn_peer_backend(dc, bad_nodes[i]));
	}
	assert_int_equal(dconn_send(dc, 1, NULL, 1), DCONN_EINVAL);
	assert_int_equal(dconn_send(dc, 1, "x", (size_t)DCONN_MAX_MESSAGE + 1), DCONN_ETOOBIG);
	assert_int_equal(dconn_flush(dc, 0, NULL, NULL), DCONN_EINVAL);
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(the_first_send_connects),
		cluster_test(a_connection_made_ahead_needs_no_more_sideband),
		cluster_test(sizes_around_every_power_of_two),
		cluster_test(large_messages_both_ways_at_once),
		cluster_test(small_messages_do_not_overtake_large_ones),
		cluster_test(all_to_all),
		cluster_test(both_ends_begin_at_once),
		cluster_test(a_repeated_request_is_ignored),
		cluster_test(many_threads_send_at_once),
		cluster_test(either_end_reopens_what_either_closed),
		cluster_test(a_disconnect_under_traffic_loses_nothing),
		cluster_test(a_queue_is_bounded_in_messages),
		cluster_test(a_queue_is_bounded_in_bytes),
		cluster_test(a_flush_waits_for_the_peer),
		cluster_test(bad_sends_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
