/*
 * What one node pays for the size of its job. It starts the installed agent as the first node of a
 * job whose other nodes do not exist, and prints the agent's CPU time and peak memory.
 *
 *   one-node NODES RANKS_EACH
 */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/text.h"
#include "warden/warden.h"

#define MOST_EACH 1024

static pid_t pids[MOST_EACH];

static pid_t task_pid(uint32_t rank)
{
	return pids[rank];
}

static bool task_status(uint32_t rank, int *status)
{
	*status = 0;
	return true;
}

static bool never(void)
{
	return false;
}

static void set_variable(char ***environment, const char *name, const char *value, bool overwrite)
{
}

static bool make_layout(struct layout *layout, uint32_t nodes, uint32_t each)
{
	if (!layout_init(layout, nodes, nodes * each, NULL))
		return false;
	for (dconn_node node = 0; node < nodes; node++)
		layout->hosts[node] = text_create("node%u", node);
	for (uint32_t rank = 0; rank < nodes * each; rank++)
		layout->node_of[rank] = rank / each;
	return layout_finish(layout, NULL);
}

/* No task may enter before all are forked. */
static bool fork_tasks(struct warden *warden, uint32_t count)
{
	int gate[2];
	char none;

	if (pipe(gate) != 0)
		return false;
	for (uint32_t rank = 0; rank < count; rank++) {
		pids[rank] = fork();
		if (pids[rank] != 0)
			continue;
		close(gate[1]);
		if (read(gate[0], &none, 1) == 0)
			warden_enter_task(warden, rank, &environ, set_variable);
		_exit(EXIT_SUCCESS);
	}
	return close(gate[1]) == 0;
}

static double ms_of(struct timeval time)
{
	return (double)time.tv_sec * 1000 + (double)time.tv_usec / 1000;
}

/* The agent is the child that outlasts the tasks. */
static bool await_agent(uint32_t task_count, struct rusage *usage)
{
	int status = 0;

	for (uint32_t rank = 0; rank < task_count && !status; rank++)
		waitpid(pids[rank], &status, 0);
	return !status && wait3(&status, 0, usage) > 0 && !status;
}

static bool measure(const struct job *job, uint32_t each)
{
	static const struct warden_host host = { task_pid, task_status, never, .end_step = never };
	const struct warden_plan plan = { &host, job, geteuid(), .gid = getegid() };
	struct warden *warden = warden_open(&plan);
	struct rusage usage;
	const bool done = warden && fork_tasks(warden, each) && await_agent(each, &usage);

	warden_close(warden);
	if (done)
		printf("%u ranks on %u nodes: the agent took %.0f ms of CPU, and %.1f MiB\n",
		       job->layout.rank_count, job->layout.node_count,
		       ms_of(usage.ru_utime) + ms_of(usage.ru_stime),
		       (double)usage.ru_maxrss / 1024);
	return done;
}

int main(int argc, char **argv)
{
	char server_dir[] = "/tmp/dconn-server.XXXXXX", scratch_dir[] = "/tmp/dconn-scratch.XXXXXX";
	struct job job = { "1.0", "one-node", "dconn", .server_dir = server_dir,
			   .scratch_dir = scratch_dir };
	struct in6_addr loopback;
	uint32_t nodes, each;
	bool done;

	if (argc != 3 || !text_to_number(argv[1], 1, DCONN_MAX_NODES, &nodes) ||
	    !text_to_number(argv[2], 1, MOST_EACH, &each)) {
		fprintf(stderr, "usage: one-node NODES RANKS_EACH\n");
		return 2;
	}
	ip_parse("127.0.0.1", &loopback);
	done = sodium_init() >= 0 && make_layout(&job.layout, nodes, each) && mkdtemp(server_dir) &&
	       mkdtemp(scratch_dir);
	if (done) {
		/* Nothing can listen on port 0, so the agent finds no head, and needs none. */
		job.pass = pass_create(&(struct ticket){ .port = 0 }, loopback, 0);
		done = measure(&job, each);
	}
	layout_free(&job.layout);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
