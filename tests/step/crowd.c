#include "crowd.h"

#include <event2/bufferevent.h>
#include <signal.h>
#include <sodium.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../unit/unit.h"
#include "monitor/tell.h"
#include "rpc/line.h"
#include "util/clock.h"
#include "util/macros.h"
#include "util/process.h"

#define FANOUT 8
#define LIMIT_SECONDS 300

struct member {
	struct line line;
	struct auth auth;
	bool is_finalizing;
};

/* Of one child process. */
static struct {
	struct event_base *events;
	uint32_t awaited; /* joins, messages and farewells */
} own;

/* Not an assertion, which in a child would go on with the next test. */
static void need(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "a stand-in failed: %s\n", what);
	_exit(EXIT_FAILURE);
}

struct key crowd_key_of(dconn_node node)
{
	struct key key = { { 0 } };

	store_u32(key.bytes, node);
	return key;
}

static void send_progress(struct line *line, bool is_active)
{
	struct writer body = { 0 };

	progress_write(&(struct progress){ 1, is_active, !is_active, PROTOCOL_PMIX }, &body);
	line_send(line, SIDEBAND_PROGRESS, &body);
}

static void greet(struct line *line, dconn_node node)
{
	static const uint8_t request[128];
	struct writer body = { 0 };

	line_send(line, SIDEBAND_PONG, &body);
	if (node) {
		write_u32(&body, (node - 1) / FANOUT);
		write_raw(&body, request, sizeof(request));
		line_send(line, SIDEBAND_ROUTE, &body);
	}
	send_progress(line, true);
	own.awaited--;
}

static void finalize(struct member *member)
{
	struct writer body = { 0 };

	write_raw(&body, &(struct fence_group){ { 0 } }, sizeof(struct fence_group));
	write_u64(&body, 1);
	line_send(&member->line, SIDEBAND_FENCES_DONE, &body);
	send_progress(&member->line, false);
	member->is_finalizing = false;
	own.awaited--;
}

static void on_up(struct line *line, const uint8_t *secret)
{
	struct member *member = CONTAINER_OF(line, struct member, line);

	if (secret)
		greet(line, member->auth.node);
	else if (member->is_finalizing)
		finalize(member);
}

static bool on_message(struct line *line, enum sideband_type type, struct reader *body)
{
	need(type == SIDEBAND_ROUTE && (read_u32(body) - 1) / FANOUT == line->plan.auth->node,
	     "a message from no child");
	own.awaited--;
	return true;
}

static void on_lost(struct line *line, const char *why)
{
	need(false, why);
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
	member->auth.node_key = crowd_key_of(node);
	own.awaited += 1 + count_children(node, crowd->node_count);
	line_open(&member->line,
		  &(struct line_plan){ own.events, &member->auth, LIMIT_SECONDS, crowd->most_links,
				       .on_up = on_up, .on_message = on_message,
				       .on_lost = on_lost });
}

static void tell_exit(const struct member *member)
{
	struct writer body = { 0 };

	rank_exit_write(&(struct rank_exit){ member->auth.node, RANK_FINALIZED, 0, false, 0 },
			&body);
	need(tell_head(&member->auth, SIDEBAND_EXITS, &body), "a monitor's word");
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
	own.awaited = count;
	for (uint32_t i = 0; i < count; i++) {
		members[i].is_finalizing = true;
		if (line_need(&members[i].line))
			finalize(&members[i]);
	}
	await_all();
	for (uint32_t i = 0; i < count; i++)
		if (members[i].line.channel.stream) /* as its agent's end would */
			shutdown(bufferevent_getfd(members[i].line.channel.stream), SHUT_RDWR);
	for (uint32_t i = 0; i < count; i++)
		tell_exit(&members[i]);
}

void crowd_fork(struct crowd *crowd, uint32_t node_count, uint32_t most_links)
{
	*crowd = (struct crowd){ .node_count = node_count, .most_links = most_links };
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
		assert_int_equal(write(crowd->processes[i].fd, contact, sizeof(*contact)),
				 sizeof(*contact));
	for (unsigned i = 0; i < crowd->process_count; i++)
		assert_int_equal(read(crowd->processes[i].fd, &answer, 1), 1);
}

void crowd_finish(const struct crowd *crowd)
{
	int status;

	for (unsigned i = 0; i < crowd->process_count; i++)
		assert_int_equal(write(crowd->processes[i].fd, "", 1), 1);
	for (unsigned i = 0; i < crowd->process_count; i++) {
		assert_int_equal(waitpid(crowd->processes[i].pid, &status, 0),
				 crowd->processes[i].pid);
		assert_int_equal(status, 0);
		close(crowd->processes[i].fd);
	}
}
