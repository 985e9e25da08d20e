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

/* The head is the user's, and the monitor is root. */
static void a_monitor_takes_no_large_frame_from_its_head(void **state)
{
	static struct mock_head head;
	static struct reporter reporter;
	static struct job job;
	const struct monitor_host host = { 0 };
	const struct monitor_plan plan = { &host, .job = &job };
	struct event_base *events = event_base_new();
	struct port_plan port = { events, NULL, { 0 }, 1, on_accept, .owner = &head };
	struct dconn_error error;
	struct listener *listener;
	struct contact contact;
	struct in6_addr loopback;

	assert_true(sodium_init() >= 0);
	assert_true(ip_parse("127.0.0.1", &loopback));
	port.ip = &loopback;
	crypto_box_keypair(head.public_key.bytes, head.secret_key.bytes);
	contact.head_key = head.public_key;
	listener = tcp_transport.listen(&port, &contact.port, &error);
	assert_non_null(listener);
	job.auth = auth_create(&contact, loopback, 0);
	reporter_open(&reporter, &plan, events, &tcp_transport);
	reporter_send(&reporter, &(struct writer){ 0 });
	while (!reporter.client.failures)
		event_base_loop(events, EVLOOP_ONCE);
	assert_true(reporter.client.has_joined);
	assert_int_equal(reporter.client.error, EMSGSIZE);
	reporter_close(&reporter);
	while (accepted)
		event_base_loop(events, EVLOOP_ONCE);
	tcp_transport.stop_listening(listener);
	event_base_free(events);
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_kernel_names_a_notes_sender_whatever_the_note_says),
		cmocka_unit_test(a_cgroup_with_only_the_agent_holds_no_task),
		cmocka_unit_test(a_monitor_takes_no_large_frame_from_its_head),
		cmocka_unit_test(a_connection_that_is_closed_as_its_loop_ends_leaves_no_socket),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
