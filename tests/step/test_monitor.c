/* What a monitor learns of processes, and from whom. */
#include <errno.h>
#include <event2/event.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../unit/unit.h"
#include "job/local.h"
#include "monitor/cgroup.h"
#include "monitor/reporter.h"

static void the_kernel_names_a_notes_sender_whatever_the_note_says(void **state)
{
	static const int on = 1;
	struct note note = { .kind = NOTE_AGENT_STARTS, .exit.rank = 1 };
	pid_t child, sender;
	int pair[2];

	assert_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair));
	assert_ok(setsockopt(pair[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)));
	child = fork();
	if (child == 0)
		_exit(!note_send(pair[1], &note));
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_int_equal(note_receive_from(pair[0], &note, &sender, NULL), RECEIVED);
	assert_int_equal(sender, child);
	close(pair[0]);
	close(pair[1]);
}

static void a_cgroup_with_only_the_agent_holds_no_task(void **state)
{
	char path[] = "/tmp/dconn-procs.XXXXXX";
	const int fd = mkstemp(path);

	assert_false(cgroup_has_others(path, 12));
	assert_int_equal(write(fd, "12\n", 3), 3);
	assert_false(cgroup_has_others(path, 12));
	assert_int_equal(write(fd, "123\n", 4), 4);
	assert_true(cgroup_has_others(path, 12));
	assert_ok(unlink(path));
	assert_false(cgroup_has_others(path, 12));
	close(fd);
}

struct mock_head {
	struct key public_key, secret_key;
};

/* Welcomes the monitor, and sends a frame that is just too large for one. */
static bool on_hello(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	static uint8_t opened[MAX_HELLO], large[MAX_HELLO + 1];
	const struct mock_head *head = connection->owner;
	struct writer welcome = { 0 };
	struct hello hello;

	if (type != RPC_FRAME_HELLO)
		return true;
	assert_true(hello_open(&hello, &head->public_key, &head->secret_key, body->rest, opened));
	welcome_seal(&(struct welcome){ .goes_on = false }, &hello, &welcome);
	transport_send(connection, RPC_FRAME_WELCOME, &welcome);
	connection->transport->send(connection, RPC_FRAME_MESSAGE,
				    (struct bytes){ large, sizeof(large) });
	return true;
}

static struct rpc_connection *accepted;

static void on_closed(struct rpc_connection *connection, int error)
{
	accepted = NULL;
}

static void on_accept(void *head, struct rpc_connection *connection)
{
	*connection = (struct rpc_connection){ connection->transport, MAX_HELLO, on_hello,
					       on_closed, head };
	accepted = connection;
}

static struct event_base *loop;
static struct listener *listener;
static struct reporter reporter;

static bool never_signalled(void)
{
	return false;
}

/* A mock head, and a reporter that has yet to dial it. */
static int open_reporter(void **state)
{
	static const struct monitor_host host = { .was_signalled = never_signalled };
	static struct mock_head head;
	static struct job job;
	static const struct monitor_plan plan = { &host, .job = &job };
	static struct in6_addr loopback;
	static struct port_plan port;
	struct dconn_error error;
	struct contact contact;

	assert_true(sodium_init() >= 0);
	assert_true(ip_parse("127.0.0.1", &loopback));
	crypto_box_keypair(head.public_key.bytes, head.secret_key.bytes);
	contact.head_key = head.public_key;
	loop = event_base_new();
	port = (struct port_plan){ loop, &loopback, { 0 }, 1, on_accept, .owner = &head };
	listener = tcp_transport.listen(&port, &contact.port, &error);
	assert_non_null(listener);
	job.auth = auth_create(&contact, loopback, 0);
	reporter = (struct reporter){ 0 };
	reporter_open(&reporter, &plan, loop, &tcp_transport);
	return 0;
}

static int close_reporter(void **state)
{
	reporter_close(&reporter);
	while (accepted)
		event_base_loop(loop, EVLOOP_ONCE);
	tcp_transport.stop_listening(listener);
	event_base_free(loop);
	return 0;
}

/* The head is the user's, and the monitor is root. */
static void a_monitor_takes_no_large_frame_from_its_head(void **state)
{
	reporter_send(&reporter, &(struct writer){ 0 });
	while (!reporter.client.failures)
		event_base_loop(loop, EVLOOP_ONCE);
	assert_true(reporter.client.has_joined);
	assert_int_equal(reporter.client.error, EMSGSIZE);
}

static void report_until_joined(void)
{
	while (reporter_is_busy(&reporter) && !reporter.client.has_joined)
		event_base_loop(loop, EVLOOP_ONCE);
}

/* A socket that is bound, and does not listen, refuses as a firewall would. */
static void a_monitor_that_was_refused_dials_once_more_before_it_closes(void **state)
{
	const struct auth reachable = reporter.auth;
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_ok(bind(fd, (struct sockaddr *)&address, sizeof(address)));
	assert_ok(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	reporter.auth.head.port = ntohs(address.sin_port);
	reporter_send(&reporter, &(struct writer){ 0 });
	report_until_joined();
	assert_int_equal(reporter.client.error, ECONNREFUSED);

	reporter_retry_if_refused(&reporter);
	report_until_joined();
	assert_true(reporter.client.is_down);

	reporter.auth = reachable;
	reporter_retry_if_refused(&reporter);
	report_until_joined();
	assert_true(reporter.client.has_joined);
	close(fd);
}

static void a_connection_that_is_closed_as_its_loop_ends_leaves_no_socket(void **state)
{
	struct event_base *events = event_base_new();
	struct rpc_connection *connection;
	int pair[2];

	assert_ok(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair));
	connection = tcp_adopt(events, pair[0]);
	tcp_transport.pause(connection, false);
	tcp_transport.close(connection);
	event_base_free(events);
	assert_int_equal(read(pair[1], &(char){ 0 }, 1), 0);
	close(pair[1]);
}

#define REPORTER_TEST(name) cmocka_unit_test_setup_teardown(name, open_reporter, close_reporter)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_names_a_notes_sender_whatever_the_note_says),
		cmocka_unit_test(a_cgroup_with_only_the_agent_holds_no_task),
		REPORTER_TEST(a_monitor_takes_no_large_frame_from_its_head),
		REPORTER_TEST(a_monitor_that_was_refused_dials_once_more_before_it_closes),
		cmocka_unit_test(a_connection_that_is_closed_as_its_loop_ends_leaves_no_socket),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
