/*
 * What one node pays for the size of its job. It starts the build tree's agent as the first node of
 * a job whose head and other nodes do not exist, and runs PROGRAM as each of that node's ranks.
 *
 *   one-node NODES RANKS_EACH [PROGRAM ARG...]
 *
 * Hosts are node0, node1 and so on, and ranks are in blocks. The last line has the agent's CPU time
 * and peak memory, and the time from its start until the last task has its environment. No task
 * runs PROGRAM before then, or it would slow the others down.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "monitor/monitor.h"
#include "ranks.h"
#include "trial.h"
#include "util/clock.h"
#include "util/text.h"

/* A pipe that is never written. It opens when each process that has it has arrived or ended. */
struct gate {
	int ends[2];
};

struct gates {
	struct gate forked, ready, timed;
};

/* The monitor's callbacks take no context. */
static struct ranks ranks;
static atomic_bool is_over, was_ended;

static pid_t task_pid(uint32_t rank)
{
	return ranks.pids[rank];
}

/* It is only for the head. */
static bool task_status(uint32_t rank, int *status)
{
	*status = 0;
	return true;
}

/* Once this holds, the monitor stops trying to reach the head. */
static bool was_signalled(void)
{
	return atomic_load(&is_over);
}

static bool kill_step(void)
{
	atomic_store(&was_ended, true);
	ranks_kill(&ranks);
	return true;
}

static void set_variable(char ***environment, const char *name, const char *value, bool overwrite)
{
	if (setenv(name, value, overwrite) != 0)
		_exit(EXIT_FAILURE);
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

static bool gate_create(struct gate *gate)
{
	return pipe2(gate->ends, O_CLOEXEC) == 0;
}

static void gate_arrive(const struct gate *gate)
{
	close(gate->ends[1]);
}

static bool gate_pass(const struct gate *gate)
{
	char none;

	gate_arrive(gate);
	return read(gate->ends[0], &none, 1) == 0;
}

static _Noreturn void run_task(struct monitor *monitor, uint32_t rank, const struct gates *gates,
			       char *const *program)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!gate_pass(&gates->forked))
		_exit(EXIT_FAILURE);
	monitor_enter_task(monitor, rank, &environ, set_variable);
	gate_arrive(&gates->ready);
	if (!gate_pass(&gates->timed))
		_exit(EXIT_FAILURE);
	if (!program[0])
		_exit(EXIT_SUCCESS);
	execvp(program[0], program);
	warn("%s", program[0]);
	_exit(EXIT_FAILURE);
}

static bool fork_tasks(struct monitor *monitor, const struct trial *trial,
		       const struct gates *gates)
{
	while (ranks.count < trial->ranks_each) {
		const pid_t pid = fork();

		if (pid < 0)
			return false;
		if (pid == 0)
			run_task(monitor, ranks.count, gates, trial->program);
		ranks.pids[ranks.count++] = pid;
	}
	return true;
}

/* The first task through the first gate starts the agent. */
static bool start_tasks(struct monitor *monitor, const struct trial *trial, uint64_t *ready_us)
{
	struct gates gates;
	uint64_t start_us;

	if (!gate_create(&gates.forked) || !gate_create(&gates.ready) ||
	    !gate_create(&gates.timed) || !fork_tasks(monitor, trial, &gates))
		return false;
	start_us = clock_us();
	gate_arrive(&gates.forked);
	if (!gate_pass(&gates.ready))
		return false;
	*ready_us = clock_us() - start_us;
	gate_arrive(&gates.timed);
	return true;
}

static bool measure(const struct job *job, const struct trial *trial)
{
	static const struct monitor_host host = { task_pid, task_status, was_signalled,
						  .kill_step = kill_step };
	const struct monitor_plan plan = { &host, job, geteuid(), .gid = getegid() };
	struct monitor *const monitor = monitor_open(&plan);
	struct rusage agent = { 0 };
	uint64_t ready_us = 0;
	bool passed;

	if (!monitor)
		return false;
	if (!start_tasks(monitor, trial, &ready_us)) {
		warn("cannot start the tasks");
		kill_step();
	}
	passed = ranks_await(&ranks, &agent);
	atomic_store(&is_over, true);
	monitor_close(monitor);
	if (!passed || atomic_load(&was_ended))
		return false;
	trial_report(trial, &agent, ready_us);
	return true;
}

int main(int argc, char **argv)
{
	const struct trial trial = trial_parse(argc, argv);
	char server_dir[] = "/tmp/dconn-server.XXXXXX", scratch_dir[] = "/tmp/dconn-scratch.XXXXXX";
	struct job job = { "1.0", "one-node", "dconn", .server_dir = server_dir,
			   .scratch_dir = scratch_dir };
	struct in6_addr loopback;
	bool passed;

	if (sodium_init() < 0 || !make_layout(&job.layout, trial.nodes, trial.ranks_each) ||
	    !mkdtemp(server_dir) || !mkdtemp(scratch_dir))
		err(EXIT_FAILURE, "cannot prepare the job");
	/* Nothing can listen on port 0, so the agent finds no head, and needs none. */
	ip_parse("127.0.0.1", &loopback);
	job.auth = auth_create(&(struct contact){ .port = 0 }, loopback, 0);
	passed = measure(&job, &trial);
	layout_free(&job.layout);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
