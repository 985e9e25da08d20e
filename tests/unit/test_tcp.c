/* Strangers at the tcp backend's port. Each loses its own connection, and nothing else. */
#include "cluster.h"
#include "lib/core/frame.h"
#include "net/listener.h"
#include "sockets.h"
#include "util/wire.h"

#define PREFIX_SIZE (sizeof(uint32_t) + DCONN_HEADER_SIZE)
#define CROWD 300

/* Node 0 is connected to node 1, and waits in vain for node 2, whose place a stranger may take. */
static uint16_t start_host(void **state)
{
	struct cluster *cluster = *state;

	cluster->nodes = 4;
	assert_ok(cluster_open(cluster, 0, NULL));
	const struct census census = sockets_census();

	assert_int_equal(census.listeners, 1);
	assert_ok(cluster_open(cluster, 1, NULL));
	cluster_exchange(cluster, 0, 1);
	assert_ok(dconn_connect(cluster->dc[0], 2));
	assert_eventually(cluster_letter_count(cluster) == 2);
	return census.ports[0];
}

/* The old link lives, the wait for node 2 goes on, and a new peer can connect. */
static void expect_undisturbed(struct cluster *cluster)
{
	cluster_exchange(cluster, 0, 1);
	assert_int_equal(cluster_letter_count(cluster), 2);
	assert_null(dconn_peer_backend(cluster->dc[0], 2));
	assert_int_equal(cluster_received(cluster, 1, 0), 2);
	assert_int_equal(cluster_received(cluster, 2, 0), 0);
	assert_ok(cluster_open(cluster, 3, NULL));
	cluster_exchange(cluster, 0, 3);
}

/* A silent pending came first and is still there, so it was not the time limit that closed it. */
static void expect_turned_away(uint16_t port, const void *data, size_t size)
{
	const int silent = sockets_connect(port), fd = sockets_connect(port);

	sockets_write(fd, data, size);
	assert_eventually(sockets_is_closed(fd));
	assert_false(sockets_is_closed(silent));
	close(fd);
	close(silent);
}

static void expect_frame_refused(uint16_t port, const struct frame *frame, uint32_t payload_size)
{
	uint8_t prefix[PREFIX_SIZE];

	store_u32(prefix, payload_size);
	frame_encode(frame, prefix + sizeof(uint32_t));
	expect_turned_away(port, prefix, sizeof(prefix));
}

/* The greeting that node 2 would send, for the attempt that node 0 named on the sideband. */
static struct frame reply_of_node_2(struct cluster *cluster, const uint8_t *secret)
{
	const size_t attempt_at = sizeof(uint8_t) + 3 * sizeof(uint32_t);
	const uint64_t attempt = load_u64(cluster_letter(cluster, 1)->bytes + attempt_at);

	return (struct frame){ .kind = FRAME_REPLY,
			       .from = 2,
			       .proof = proof_create(secret, 2, 0, 1, attempt),
			       .ours = 1,
			       .yours = attempt };
}

/* Without this, the tests below could pass on a greeting that is wrong in some other way. */
static void the_forged_greeting_is_good_with_the_secret(void **state)
{
	const uint16_t port = start_host(state);
	const int fd = sockets_connect(port);
	struct cluster *cluster = *state;
	const struct frame reply = reply_of_node_2(cluster, cluster->secret);
	uint8_t prefix[PREFIX_SIZE] = { 0 };

	frame_encode(&reply, prefix + sizeof(uint32_t));
	for (size_t i = 0; i < sizeof(prefix); i++) {
		sockets_write(fd, prefix + i, 1);
		hold_for_us(200);
	}
	assert_eventually(dconn_peer_backend(cluster->dc[0], 2));
	expect_turned_away(port, prefix, sizeof(prefix)); /* a replay */
	close(fd);
}

static void junk(void **state)
{
	static const char request[] = "GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n";
	static const uint8_t zeros[1000];
	const uint16_t port = start_host(state);

	expect_turned_away(port, request, sizeof(request));
	expect_turned_away(port, zeros, sizeof(zeros));
	for (uint32_t tag = 0; tag < 50; tag++) {
		const size_t size = PREFIX_SIZE + (size_t)tag * 1000;
		uint8_t *noise = pattern_create(tag, size);

		expect_turned_away(port, noise, size);
		free(noise);
	}
	expect_undisturbed(*state);
}

static void a_wrong_secret(void **state)
{
	static const uint8_t guess[DCONN_SECRET_SIZE] = { 1 };
	const uint16_t port = start_host(state);
	struct frame frame = reply_of_node_2(*state, guess);

	for (frame.kind = 0; frame.kind < FRAME_KINDS; frame.kind++)
		for (frame.from = 0; frame.from < 6; frame.from++)
			expect_frame_refused(port, &frame, 0);
	expect_undisturbed(*state);
}

static void a_proof_holds_for_its_own_link_alone(void **state)
{
	const uint16_t port = start_host(state);
	struct cluster *cluster = *state;
	const struct frame good = reply_of_node_2(cluster, cluster->secret);
	struct frame frames[] = { good, good, good, good };

	frames[0].from = 1;
	frames[1].ours++;
	frames[2].proof = proof_create(cluster->secret, 0, 2, good.yours, good.ours);
	frames[3].kind = FRAME_MESSAGE;
	for (size_t i = 0; i < COUNT_OF(frames); i++)
		expect_frame_refused(port, &frames[i], 0);
	expect_undisturbed(cluster);
}

static void a_huge_length(void **state)
{
	static const uint32_t sizes[] = { 1, DCONN_MAX_PAYLOAD, DCONN_MAX_PAYLOAD + 1, UINT32_MAX };
	const uint16_t port = start_host(state);
	struct cluster *cluster = *state;
	const struct frame reply = reply_of_node_2(cluster, cluster->secret);

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		expect_frame_refused(port, &reply, sizes[i]);
	expect_undisturbed(cluster);
}

static void silence_and_half_a_frame(void **state)
{
	const uint16_t port = start_host(state);
	const int silent = sockets_connect(port), slow = sockets_connect(port);

	sockets_write(slow, "\0\0\0\0\1", 5);
	hold_for_us(LISTENER_SECONDS / 2 * 1000000);
	sockets_write(slow, "\0", 1);
	assert_eventually(sockets_is_closed(silent) && sockets_is_closed(slow));
	close(silent);
	close(slow);
	expect_undisturbed(*state);
}

static unsigned count_open(const int *fds, unsigned count)
{
	unsigned open = 0;

	for (unsigned i = 0; i < count; i++)
		open += !sockets_is_closed(fds[i]);
	return open;
}

static void a_crowd(void **state)
{
	const uint16_t port = start_host(state);
	int fds[CROWD];

	for (unsigned i = 0; i < CROWD; i++)
		fds[i] = sockets_connect(port);
	/* Node 3 connects behind them all, so by now each has been let in or put out. */
	expect_undisturbed(*state);
	assert_in_range(count_open(fds, CROWD), 0, CROWD / 3);
	for (unsigned i = 0; i < CROWD; i++)
		close(fds[i]);
}

static void the_listener_takes_a_port_of_the_range(void **state)
{
	struct cluster *cluster = *state;
	struct dconn_error error;

	close(sockets_listen(&cluster->first_port));
	cluster->last_port = cluster->first_port;
	cluster->nodes = 2;
	assert_ok(cluster_open(cluster, 0, NULL));
	assert_int_equal(sockets_census().ports[0], cluster->first_port);
	assert_int_equal(cluster_open(cluster, 1, &error), DCONN_EBACKEND);
	assert_contains(error.text, "in use");
}

static void ipv6(void **state)
{
	struct cluster *cluster = *state;

	cluster->address = "::1";
	cluster_exchange(cluster_start(state, 2), 0, 1);
	assert_int_equal(sockets_census().exposed, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(the_forged_greeting_is_good_with_the_secret),
		cluster_test(junk),
		cluster_test(a_wrong_secret),
		cluster_test(a_proof_holds_for_its_own_link_alone),
		cluster_test(a_huge_length),
		cluster_test(silence_and_half_a_frame),
		cluster_test(a_crowd),
		cluster_test(the_listener_takes_a_port_of_the_range),
	};
	const struct CMUnitTest ipv6_tests[] = { cluster_test(ipv6) };

	cluster_use_backend("tcp");
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	if (sockets_have_ipv6_loopback())
		failed += cmocka_run_group_tests(ipv6_tests, NULL, NULL);
	return failed != 0;
}
