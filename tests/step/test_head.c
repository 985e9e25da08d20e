/* A real head on its thread, over loopback: who gets the secret, and what cannot hold it up. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "blocks.h"
#include "config/limits.h"
#include "head/thread.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define PREFIX_SIZE 5
/* Hellos that may wait for their check: one for each agent and monitor, and some to spare. */
#define MOST_CHECKS (2 * ROLES + 64)

struct frame {
	enum rpc_frame type;
	struct bytes body;
	uint8_t buffer[1024];
};

/* A call of the launcher's that the test can keep from returning. */
struct slow_call {
	atomic_bool is_held;
	atomic_int count;
};

static struct layout layout;
static struct in6_addr loopback;
static struct head_thread *head;
static struct contact contact;
static struct slow_call checks, signals;
static atomic_int kills, time_limit_checks;
static bool is_out_of_time;
static uint64_t hellos;
static unsigned kill_orders; /* that agents have had */

/*
 * Refused, as in some containers, so here the head shares the test's descriptors. ThreadSanitizer
 * would take equal numbers in two tables for one descriptor. test_crowd has the other case.
 */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int unshare(int flags)
{
	errno = EPERM;
	return -1;
}

static void enter(struct slow_call *call)
{
	call->count++;
	while (call->is_held)
		hold_for_us(1000);
}

/* Here a credential is the claim itself. */
static bool check_credential(struct bytes credential, const char *claim,
			     struct dconn_error *why_not)
{
	enter(&checks);
	return (credential.size == strlen(claim) &&
		memcmp(credential.data, claim, credential.size) == 0) ||
	       error_set(why_not, "no claim");
}

static bool signal_step(int signal_number, bool succeeded)
{
	enter(&signals);
	kills += signal_number == SIGTERM;
	return true;
}

static bool has_timed_out(void)
{
	time_limit_checks++;
	return is_out_of_time;
}

static int set_up(void **state)
{
	static const struct head_host host = { check_credential, .signal_step = signal_step };
	static const struct head_plan plan = { &host, "1.0", &layout, .ip = &loopback,
					       .grace_seconds = 600 };

	kills = checks.count = signals.count = 0;
	layout = layout_in_blocks(2, 1);
	ip_parse("127.0.0.1", &loopback);
	head = head_start(&plan, &contact, NULL);
	return head ? 0 : -1;
}

static int tear_down(void **state)
{
	checks.is_held = signals.is_held = false;
	head_stop(head);
	layout_free(&layout);
	return 0;
}

/* The credential lasts until the next call. */
static struct auth valid_auth(dconn_node node)
{
	static struct token claim;
	struct auth auth = auth_create(&contact, loopback, node);

	claim = auth_claim(&auth);
	auth.credential = (struct bytes){ (const uint8_t *)claim.text, strlen(claim.text) };
	return auth;
}

static void send_frame(int fd, enum rpc_frame type, struct writer *body)
{
	struct writer frame = { 0 };

	tcp_frame_write(&frame, type, writer_bytes(body));
	assert_true(write_all(fd, writer_bytes(&frame)));
	writer_free(&frame);
	writer_free(body);
}

/* False if the head has closed the connection. */
static bool receive_frame(int fd, struct frame *frame)
{
	uint8_t prefix[PREFIX_SIZE];

	assert_int_equal(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, PATIENCE_SECONDS * 1000), 1);
	if (recv(fd, prefix, sizeof(prefix), MSG_WAITALL) <= 0)
		return false;
	frame->type = prefix[PREFIX_SIZE - 1];
	frame->body = (struct bytes){ frame->buffer, load_u32(prefix) };
	assert_in_range(frame->body.size, 1, sizeof(frame->buffer));
	assert_int_equal(recv(fd, frame->buffer, frame->body.size, MSG_WAITALL), frame->body.size);
	return true;
}

static int say_hello(const struct auth *auth, enum role role, uint64_t number)
{
	struct writer sealed = { 0 };
	const int fd = net_dial(&auth->head);

	assert_int_equal(poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, PATIENCE_SECONDS * 1000), 1);
	assert_ok(fcntl(fd, F_SETFL, 0));
	hello_seal(auth, role, number, &sealed);
	send_frame(fd, RPC_FRAME_HELLO, &sealed);
	return fd;
}

/* Returns the socket if the head gave a secret, and -1 if it closed, perhaps with a refusal. */
static int await_welcome(int fd, const struct auth *auth, enum role role, uint64_t number,
			 uint8_t secret[DCONN_SECRET_SIZE])
{
	struct welcome welcome;
	struct frame frame;

	if (!receive_frame(fd, &frame) || frame.type == RPC_FRAME_REFUSED) {
		assert_false(receive_frame(fd, &frame));
		close(fd);
		return -1;
	}
	assert_int_equal(frame.type, RPC_FRAME_WELCOME);
	assert_true(welcome_open(&welcome, auth, role, number, frame.body));
	memcpy(secret, welcome.secret, DCONN_SECRET_SIZE);
	assert_null(memmem(frame.body.data, frame.body.size, secret, DCONN_SECRET_SIZE));
	return fd;
}

static int join_as(const struct auth *auth, enum role role, uint8_t secret[DCONN_SECRET_SIZE])
{
	hellos++;
	return await_welcome(say_hello(auth, role, hellos), auth, role, hellos, secret);
}

static int join(const struct auth *auth, uint8_t secret[DCONN_SECRET_SIZE])
{
	return join_as(auth, ROLE_AGENT, secret);
}

/* As the session's first message. It skips what else the head sends. */
static enum rpc_status call(int fd, const char *topic, struct bytes body)
{
	struct rpc_message message = { RPC_REQUEST, OWN_HEAD, .from.id = 1, .topic = topic,
				       .body = body };
	struct writer request = { 0 };
	struct frame frame = { 0 };

	write_u64(&request, 0);
	write_u64(&request, 0);
	rpc_message_write(&message, &request);
	send_frame(fd, RPC_FRAME_MESSAGE, &request);
	while (message.kind != RPC_REPLY) {
		struct reader reader;

		assert_true(receive_frame(fd, &frame));
		reader = reader_of(frame.body);
		read_u64(&reader);
		read_u64(&reader);
		assert_true(rpc_message_read(&message, reader.rest));
		kill_orders += message.kind != RPC_REPLY && strcmp(message.topic, TOPIC_KILL) == 0;
	}
	return message.status;
}

static void assert_refused(const struct auth *auth)
{
	uint8_t secret[DCONN_SECRET_SIZE];

	assert_int_equal(join(auth, secret), -1);
}

static void each_node_gets_the_same_secret_under_one_key(void **state)
{
	uint8_t secrets[2][DCONN_SECRET_SIZE];
	int fds[2];

	for (dconn_node node = 0; node < 2; node++) {
		struct auth auth = valid_auth(node);

		fds[node] = join(&auth, secrets[node]);
		assert_true(fds[node] >= 0);
		hellos--;
		assert_refused(&auth); /* a copy of that hello */
		auth = valid_auth(node);
		assert_refused(&auth);
	}
	assert_memory_equal(secrets[0], secrets[1], DCONN_SECRET_SIZE);
	close(fds[0]);
	close(fds[1]);
}

static void strangers_get_nothing_and_spoil_nothing(void **state)
{
	struct auth auth = valid_auth(2), other;
	uint8_t secret[DCONN_SECRET_SIZE];
	int fd;

	assert_refused(&auth); /* no such node */
	auth = valid_auth(0);
	other = auth_create(&contact, loopback, 0);
	assert_refused(&other); /* the contact alone, as read from a log */
	other.credential = auth.credential;
	assert_refused(&other); /* someone else's credential */
	other = auth;
	other.node = 1;
	assert_refused(&other);
	other = auth;
	other.head_key.bytes[0] ^= 1;
	assert_refused(&other);
	fd = join(&auth, secret);
	assert_true(fd >= 0);
	close(fd);
	assert_int_equal(kills, 0);
}

/* As a monitor does. False if the head refuses the node. */
static bool tell_fault(const struct auth *auth, const struct ending *ending)
{
	uint8_t secret[DCONN_SECRET_SIZE];
	const int fd = join_as(auth, ROLE_MONITOR, secret);
	struct writer body = { 0 };

	if (fd < 0)
		return false;
	fact_write(&(struct fact){ FACT_FAULT, .ending = ending }, &body);
	assert_int_equal(call(fd, TOPIC_FACT, writer_bytes(&body)), RPC_OK);
	writer_free(&body);
	close(fd);
	return true;
}

static bool tell_ending(const struct auth *auth, int status)
{
	const struct ending ending = ending_of_abort(0, "n1", status, "a test says so");

	return tell_fault(auth, &ending);
}

static bool is_killed_on_joining(const struct auth *auth)
{
	uint8_t secret[DCONN_SECRET_SIZE];
	const int fd = join(auth, secret);

	kill_orders = 0;
	assert_int_equal(call(fd, TOPIC_PING, (struct bytes){ (const uint8_t *)"", 0 }), RPC_OK);
	close(fd);
	return kill_orders != 0;
}

/* The monitor can bring a PMI abort before the agent has joined. */
static void a_late_node_is_killed_but_not_while_a_rank_has_time_to_flush(void **state)
{
	struct ending ending = ending_of_abort(0, "n1", 9, "");
	struct auth auth = valid_auth(0);
	const uint64_t start_ms = clock_ms();

	ending.has_exiting_rank = true;
	assert_true(tell_fault(&auth, &ending));
	assert_true(!is_killed_on_joining(&auth) || clock_ms() >= start_ms + LIMIT_ABORT_EXIT_MS);
	assert_eventually(kills == 1);
	auth = valid_auth(1);
	assert_true(is_killed_on_joining(&auth));
}

static void first_proved_ending_counts_and_kills_once(void **state)
{
	struct auth auth = auth_create(&contact, loopback, 0);

	assert_false(tell_ending(&auth, 7));
	auth = valid_auth(0);
	assert_true(tell_ending(&auth, 42));
	auth = valid_auth(1);
	assert_true(tell_ending(&auth, 43));
	assert_int_equal(head_stop(head), 42);
	head = NULL;
	assert_int_equal(kills, 1);
}

static void only_an_abort_with_0_is_a_success(void **state)
{
	static const int codes[][2] = {
		{ 0, ENDED_WITH_ZERO }, { 256, 1 }, { -256, 1 }, { -1, 255 }, { 259, 3 }
	};

	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		const struct ending ending = ending_of_abort(0, "n1", codes[i][0], NULL);

		assert_int_equal(ending.status, codes[i][1]);
	}
}

static void an_abort_gives_its_message_unless_that_says_nothing(void **state)
{
	assert_string_equal(ending_of_abort(3, "n2", 7, " why\n").cause,
			    "rank 3 on n2 aborted with status 7: \"why\"");
	assert_string_equal(ending_of_abort(3, "n2", 7, "N/A").cause,
			    "rank 3 on n2 aborted with status 7");
}

static void an_abort_with_0_counts_if_the_step_is_over_first(void **state)
{
	const struct auth auth = valid_auth(0);

	assert_true(tell_ending(&auth, 0));
	assert_int_equal(head_stop(head), ENDED_WITH_ZERO);
	head = NULL;
}

/* Runs a step with a report, whose ranks exit in this way. `report` gets what its head prints. */
static void report_on_exits(struct rank_exit exit, char *report, size_t room)
{
	static const struct head_host host = { check_credential, signal_step,
					       .has_timed_out = has_timed_out };
	static const struct head_plan plan = { &host, "1.0", &layout, &loopback, .report = true };
	const int file = memfd_create("report", 0), saved = dup(STDERR_FILENO);
	uint8_t secret[DCONN_SECRET_SIZE];

	head_stop(head);
	head = head_start(&plan, &contact, NULL);
	for (exit.rank = 0; exit.rank < layout.rank_count; exit.rank++) {
		const struct auth auth = valid_auth(exit.rank);
		const int fd = join_as(&auth, ROLE_MONITOR, secret);
		struct writer body = { 0 };

		fact_write(&(struct fact){ FACT_EXIT, .exit = exit }, &body);
		assert_int_equal(call(fd, TOPIC_FACT, writer_bytes(&body)), RPC_OK);
		writer_free(&body);
		close(fd);
	}
	dup2(file, STDERR_FILENO);
	head_stop(head);
	head = NULL;
	dup2(saved, STDERR_FILENO);
	memset(report, 0, room);
	assert_true(pread(file, report, room - 1, 0) > 0);
	close(file);
	close(saved);
}

static void only_a_signalled_step_is_checked_for_a_time_limit(void **state)
{
	const struct rank_exit signalled = { .status = SIGTERM, .signalled = true };
	char report[4096];

	report_on_exits(signalled, report, sizeof(report));
	assert_non_null(strstr(report, "ending: cancelled"));
	is_out_of_time = true;
	report_on_exits(signalled, report, sizeof(report));
	assert_non_null(strstr(report, "ending: time_limit"));
	report_on_exits((struct rank_exit){ .status = 0 }, report, sizeof(report));
	assert_null(strstr(report, "time_limit"));
	assert_int_equal(time_limit_checks, 2);
}

static void a_known_node_comes_back_with_no_second_check(void **state)
{
	struct auth auth = valid_auth(0);
	uint8_t secret[DCONN_SECRET_SIZE];
	struct frame frame;
	const int first = join(&auth, secret);
	int second;

	auth.credential.size = 0;
	second = join(&auth, secret);
	assert_true(first >= 0 && second >= 0);
	assert_false(receive_frame(first, &frame));
	assert_int_equal(call(second, "no such topic", (struct bytes){ 0 }), RPC_UNSUPPORTED);
	assert_int_equal(checks.count, 1);
	close(first);
	close(second);
}

static void a_slow_credential_check_holds_up_nothing_else(void **state)
{
	const struct auth early = valid_auth(0);
	uint8_t secret[DCONN_SECRET_SIZE];
	const int early_fd = join(&early, secret);
	const struct auth late = valid_auth(1);
	int late_fd;

	checks.is_held = true;
	late_fd = say_hello(&late, ROLE_AGENT, 1);
	assert_eventually(checks.count == 2);
	assert_int_equal(call(early_fd, TOPIC_PING, (struct bytes){ 0 }), RPC_OK);
	assert_true(tell_ending(&early, 3));
	assert_eventually(kills == 1);
	checks.is_held = false;
	assert_int_equal(await_welcome(late_fd, &late, ROLE_AGENT, 1, secret), late_fd);
	close(early_fd);
	close(late_fd);
}

static void a_hello_beyond_the_queue_of_checks_is_closed(void **state)
{
	const struct auth stranger = auth_create(&contact, loopback, 0), early = valid_auth(1);
	struct pollfd fds[MOST_CHECKS + 1];
	struct auth node;
	uint8_t secret[DCONN_SECRET_SIZE];
	int fd;

	close(join(&early, secret));
	checks.is_held = true;
	for (size_t i = 0; i < COUNT_OF(fds); i++) {
		fds[i] = (struct pollfd){ say_hello(&stranger, ROLE_AGENT, 1), POLLIN, 0 };
		/* The head keeps up, or its listener would evict some before they are read. */
		close(join(&early, secret));
	}
	assert_int_equal(poll(fds, COUNT_OF(fds), PATIENCE_SECONDS * 1000), 1);
	checks.is_held = false;
	for (size_t i = 0; i < COUNT_OF(fds); i++)
		assert_int_equal(await_welcome(fds[i].fd, &stranger, ROLE_AGENT, 1, secret), -1);
	assert_int_equal(checks.count, 1 + MOST_CHECKS);
	node = valid_auth(0);
	fd = join(&node, secret);
	assert_true(fd >= 0);
	close(fd);
}

static void a_frame_beyond_the_limit_closes_the_connection_unread(void **state)
{
	const struct auth auth = valid_auth(0);
	uint8_t secret[DCONN_SECRET_SIZE], prefix[PREFIX_SIZE] = { [4] = RPC_FRAME_MESSAGE };
	const int fd = join(&auth, secret);
	struct frame frame;

	store_u32(prefix, RPC_MAX_FRAME + 1);
	assert_true(write_all(fd, (struct bytes){ prefix, sizeof(prefix) }));
	assert_false(receive_frame(fd, &frame));
	close(fd);
}

static void a_slow_launcher_call_holds_up_nothing_else(void **state)
{
	struct auth auth = valid_auth(0);
	uint8_t secret[DCONN_SECRET_SIZE];
	int fd;

	signals.is_held = true;
	assert_true(tell_ending(&auth, 3));
	assert_eventually(signals.count == 1);
	auth = valid_auth(1);
	fd = join(&auth, secret);
	assert_true(fd >= 0);
	assert_int_equal(call(fd, TOPIC_PING, (struct bytes){ 0 }), RPC_OK);
	assert_int_equal(kills, 0);
	close(fd);
}

/* Every number below the limit is taken, once the node has its socket. */
static void a_head_with_no_descriptor_for_a_node_ends_the_step(void **state)
{
	const struct auth auth = valid_auth(0);
	const int lowest_free = dup(STDIN_FILENO);
	struct rlimit limit;
	int fd;

	close(lowest_free);
	assert_ok(getrlimit(RLIMIT_NOFILE, &limit));
	assert_ok(setrlimit(RLIMIT_NOFILE,
			    &(struct rlimit){ (rlim_t)lowest_free + 1, limit.rlim_max }));
	fd = say_hello(&auth, ROLE_AGENT, 1);
	assert_eventually(kills == 1);
	assert_ok(setrlimit(RLIMIT_NOFILE, &limit));
	close(fd);
}

static void contact_survives_its_text_and_no_part_of_it_passes(void **state)
{
	struct token token = contact_text(&contact);
	struct contact parsed;

	assert_true(contact_parse(token.text, &parsed));
	assert_int_equal(parsed.port, contact.port);
	assert_memory_equal(&parsed.head_key, &contact.head_key, sizeof(contact.head_key));
	assert_false(contact_parse(token.text + 1, &parsed));
	assert_false(contact_parse("", &parsed));
	token.text[3] = 'x';
	assert_false(contact_parse(token.text, &parsed));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_node_gets_the_same_secret_under_one_key),
		TEST(strangers_get_nothing_and_spoil_nothing),
		TEST(first_proved_ending_counts_and_kills_once),
		TEST(a_late_node_is_killed_but_not_while_a_rank_has_time_to_flush),
		TEST(only_an_abort_with_0_is_a_success),
		TEST(an_abort_gives_its_message_unless_that_says_nothing),
		TEST(an_abort_with_0_counts_if_the_step_is_over_first),
		TEST(only_a_signalled_step_is_checked_for_a_time_limit),
		TEST(a_known_node_comes_back_with_no_second_check),
		TEST(a_slow_credential_check_holds_up_nothing_else),
		TEST(a_hello_beyond_the_queue_of_checks_is_closed),
		TEST(a_frame_beyond_the_limit_closes_the_connection_unread),
		TEST(a_slow_launcher_call_holds_up_nothing_else),
		TEST(a_head_with_no_descriptor_for_a_node_ends_the_step),
		TEST(contact_survives_its_text_and_no_part_of_it_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
