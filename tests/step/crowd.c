#include "crowd.h"

#include <signal.h>
#include <sodium.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../unit/unit.h"
#include "monitor/reporter.h"
#include "rpc/topics.h"
#include "util/clock.h"
#include "util/macros.h"
#include "util/process.h"

#define FANOUT 8
#define LIMIT_SECONDS 300

struct member {
	struct client client;
	struct auth auth;
};

/* Of one child process. */
static struct {
	struct event_base *events;
	uint32_t awaited; /* joins, messages and replies */
} own;

/* Not an assertion, which in a child would go on with the next test. */
static void need(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "a stand-in failed: %s\n", what);
	_exit(EXIT_FAILURE);
}

static void send_message(struct client *client, struct rpc_message message, struct writer *body)
{
	message.body = writer_bytes(body);
	need(session_send(&client->session, &message) == RPC_OK, "room for a message");
	writer_free(body);
}

static void on_joined(struct client *client, const struct welcome *welcome)
{
	static const uint8_t request[128];
	const dconn_node node = client->plan.auth->node;
	struct writer body = { 0 };

	if (node) {
		write_raw(&body, request, sizeof(request));
		send_message(client,
			     (struct rpc_message){ .to = OWN_AGENT((node - 1) / FANOUT),
						   .topic = TOPIC_SIDEBAND },
			     &body);
	}
	fact_write(&(struct fact){ .kind = FACT_READY }, &body);
	fact_write(&(struct fact){ FACT_PROGRESS, .progress = { .started = 1, .active = 1 } },
		   &body);
	send_message(client, (struct rpc_message){ .to = OWN_HEAD, .topic = TOPIC_FACT }, &body);
	own.awaited--;
}

/* As a request, so that the reply shows that the head has it. */
static void finalize(struct member *member)
{
	struct writer body = { 0 };

	fact_write(&(struct fact){ FACT_FENCES_DONE, .wait.generation = 1 }, &body);
	fact_write(&(struct fact){ FACT_PROGRESS, .progress = { .started = 1, .finalized = 1 } },
		   &body);
	send_message(
		&member->client,
		(struct rpc_message){ RPC_REQUEST, OWN_HEAD, .from.id = 1, .topic = TOPIC_FACT },
		&body);
	own.awaited++;
}

static void on_message(struct session *session, struct rpc_message *message)
{
	const struct member *member = CONTAINER_OF(session, struct member, client.session);

	if (message->kind == RPC_REPLY)
		need(message->status == RPC_OK, "its facts are taken");
	else
		need(strcmp(message->topic, TOPIC_SIDEBAND) == 0 &&
			     (message->from.address.node - 1) / FANOUT == member->auth.node,
		     "a message from no child");
	own.awaited--;
}

static void on_down(struct client *client)
{
	need(false, "the head cannot be reached");
}

static uint32_t count_children(dconn_node node, uint32_t node_count)
{
	const uint32_t first = node * FANOUT + 1;

	return first >= node_count ? 0 : first + FANOUT > node_count ? node_count - first : FANOUT;
}

static void await_all(void)
{
	while (own.awaited)
		event_base_loop(own.events, EVLOOP_ONCE);
}

static void on_order(evutil_socket_t fd, short what, void *unused)
{
	event_base_loopbreak(own.events);
}

static void join(const struct crowd *crowd, const struct contact *contact, struct member *member,
		 dconn_node node)
{
	struct in6_addr loopback;

	ip_parse("127.0.0.1", &loopback);
	member->auth = auth_create(contact, loopback, node);
	own.awaited += 1 + count_children(node, crowd->node_count);
	client_open(&member->client,
		    &(struct client_plan){ own.events, &tcp_transport, &member->auth, ROLE_AGENT,
					   LIMIT_SECONDS * 1000, .on_joined = on_joined,
					   .on_message = on_message, .on_down = on_down });
}

/* By a monitor's own code, on a second connection. */
static void tell_exit(const struct member *member)
{
	static const struct monitor_host host;
	const struct job job = { .auth = member->auth };
	const struct monitor_plan plan = { .host = &host, .job = &job };
	struct reporter reporter = { .is_known = true };
	struct writer body = { 0 };

	reporter_open(&reporter, &plan, own.events, &tcp_transport);
	fact_write(
		&(struct fact){ FACT_EXIT, .exit = { member->auth.node, .phase = RANK_FINALIZED } },
		&body);
	reporter_send(&reporter, &body);
	while (reporter.rpc.call_count)
		event_base_loop(own.events, EVLOOP_ONCE);
	need(!reporter.client.is_down, "a monitor's news");
	reporter_close(&reporter);
}

static void play(const struct crowd *crowd, dconn_node first, int fd)
{
	static struct member members[CROWD_PER_PROCESS];
	struct contact contact;
	uint32_t count = 0;

	own.events = event_base_new();
	need(read(fd, &contact, sizeof(contact)) == sizeof(contact), "the contact");
	for (; count < CROWD_PER_PROCESS && first + count < crowd->node_count; count++)
		join(crowd, &contact, &members[count], first + count);
	await_all();
	need(write(fd, "", 1) == 1, "its answer");
	event_base_once(own.events, fd, EV_READ, on_order, NULL, NULL);
	event_base_dispatch(own.events);
	for (uint32_t i = 0; i < count; i++)
		finalize(&members[i]);
	await_all();
	for (uint32_t i = 0; i < count; i++) {
		tell_exit(&members[i]);
		client_close(&members[i].client);
	}
}

void crowd_fork(struct crowd *crowd, uint32_t node_count)
{
	*crowd = (struct crowd){ .node_count = node_count };
	assert_true(sodium_init() >= 0);
	for (dconn_node first = 0; first < node_count; first += CROWD_PER_PROCESS) {
		int pair[2];
		pid_t pid;

		assert_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
		pid = fork();
		assert_true(pid >= 0);
		if (pid == 0) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			signal(SIGPIPE, SIG_IGN);
			alarm(LIMIT_SECONDS);
			allow_all_descriptors();
			play(crowd, first, pair[1]);
			_exit(EXIT_SUCCESS);
		}
		close(pair[1]);
		crowd->processes[crowd->process_count].pid = pid;
		crowd->processes[crowd->process_count++].fd = pair[0];
	}
}

void crowd_start(const struct crowd *crowd, const struct contact *contact)
{
	char answer;

	for (unsigned i = 0; i < crowd->process_count; i++)
		assert_int_equal(UNSEEN(write, crowd->processes[i].fd, contact, sizeof(*contact)),
				 sizeof(*contact));
	for (unsigned i = 0; i < crowd->process_count; i++)
		assert_int_equal(UNSEEN(read, crowd->processes[i].fd, &answer, 1), 1);
}

void crowd_finish(const struct crowd *crowd)
{
	int status;

	for (unsigned i = 0; i < crowd->process_count; i++)
		assert_int_equal(UNSEEN(write, crowd->processes[i].fd, "", 1), 1);
	for (unsigned i = 0; i < crowd->process_count; i++) {
		assert_int_equal(waitpid(crowd->processes[i].pid, &status, 0),
				 crowd->processes[i].pid);
		assert_int_equal(status, 0);
		assert_int_equal(UNSEEN(close, crowd->processes[i].fd), 0);
	}
}
