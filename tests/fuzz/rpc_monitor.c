/*
 * A real monitor, which may be root, and all that the job's user can write to it: notes, and the
 * agent's standard error. An input is a byte of flags, and a script.
 */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "common/layouts.h"
#include "common/world.h"
#include "job/dirs.h"
#include "job/local.h"
#include "monitor/monitor.h"
#include "monitor/state.h"
#include "parts.h"

#define NODES 2
#define RANKS 6
#define NO_SUCH_PID INT_MAX

/* Each of the first bits says that one of the node's tasks has ended. */
#define SIGNALLED 0x80

enum move {
	NOTE,
	PRINT,
	DIE,
	WAIT,
	MOVES,
};

INSTEAD_OF(dir_create);
INSTEAD_OF(dir_remove);
INSTEAD_OF(dir_release);
INSTEAD_OF(rpc_call);
REAL(rpc_call);

static struct {
	uint8_t flags;
	struct job job;
	struct monitor *monitor;
	int control, log; /* the agent's ends; -1 once it has died */
	unsigned endings, exits;
} test;

bool instead_of_dir_create(const char *path, uid_t uid, gid_t gid, struct dconn_error *error)
{
	return true;
}

void instead_of_dir_remove(const char *path, uid_t uid)
{
	require(path == test.job.server_dir);
}

void instead_of_dir_release(const char *path, uid_t uid, dconn_node node)
{
	require(path == test.job.scratch_dir);
}

/* The monitor says only what the head can take, and only of its own node. */
uint32_t instead_of_rpc_call(struct rpc *rpc, struct rpc_address to, const char *topic,
			     struct writer *body, unsigned timeout_ms, rpc_reply_fn *done,
			     void *context)
{
	struct reader facts;

	if (!test.monitor)
		return real_rpc_call(rpc, to, topic, body, timeout_ms, done, context);
	for (facts = reader_of(writer_bytes(body)); facts.rest.size;) {
		struct ending ending;
		struct fact fact;

		require(fact_read(&fact, &ending, &facts, &test.job.layout));
		if (fact.kind == FACT_FAULT)
			require(++test.endings == 1);
		else
			require(fact.kind == FACT_EXIT &&
				test.job.layout.node_of[fact.exit.rank] == test.job.auth.node);
		test.exits += fact.kind == FACT_EXIT;
	}
	writer_free(body);
	done(context, RPC_OK, &facts);
	return 1;
}

/* A task that runs on is played by this process. */
static pid_t task_pid(uint32_t rank)
{
	require(rank < RANKS);
	return test.flags & (1U << rank / NODES) ? NO_SUCH_PID : getpid();
}

static bool task_status(uint32_t rank, int *status)
{
	*status = 0;
	return true;
}

static bool was_signalled(void)
{
	return test.flags & SIGNALLED;
}

static bool kill_step(void)
{
	violated("an ending goes to the head, which hears it", __FILE__, __LINE__);
}

static void die(void)
{
	if (test.control < 0)
		return;
	close(test.control);
	close(test.log);
	test.control = test.log = -1;
}

/* A write may fail, as a real agent's may. */
static void take(struct step step)
{
	const enum move move = step.kind % MOVES;
	const int fd = move == NOTE ? test.control : test.log;

	if (move == DIE)
		die();
	else if (move == WAIT)
		world_pass_ms(step.subject * 100U);
	else if (fd >= 0 && write(fd, step.body.rest.data, step.body.rest.size) < 0)
		return;
	world_turn(test.monitor->worker.events);
}

static void run(struct bytes input)
{
	static const struct monitor_host host = { task_pid, task_status, was_signalled,
						  .kill_step = kill_step };
	static const struct monitor_plan plan = { .host = &host, .job = &test.job };
	struct reader reader = reader_of(input);

	memset(&test, 0, sizeof(test));
	test.flags = read_u8(&reader);
	test.job = (struct job){ .step_name = "17.0",
				 .nspace = "",
				 .launcher = "",
				 .layout = layout_finished(NODES, RANKS),
				 .server_dir = "server",
				 .scratch_dir = "scratch" };
	test.monitor = monitor_open(&plan);
	require(test.monitor);
	test.control = fcntl(test.monitor->fds[FD_CONTROL_AGENT], F_DUPFD_CLOEXEC, 0);
	test.log = fcntl(test.monitor->fds[FD_LOG_AGENT], F_DUPFD_CLOEXEC, 0);
	require(test.control >= 0 && test.log >= 0);
	require(fcntl(test.control, F_SETFL, O_NONBLOCK) == 0);
	script_play(reader.rest, take);
	monitor_close(test.monitor);
	test.monitor = NULL;
	die();
	layout_free(&test.job.layout);
}

static void add_note(struct writer *seed, struct note note)
{
	uint8_t bytes[sizeof(note)];
	int pair[2];
	ssize_t size;

	world_connect(pair);
	require(note_send(pair[0], &note));
	size = read(pair[1], bytes, sizeof(bytes));
	require(size > 0);
	script_add(seed, NOTE, 0, (struct bytes){ bytes, (size_t)size });
	close(pair[0]);
	close(pair[1]);
}

static void sow_story(bool agent_dies)
{
	struct writer seed = { 0 };

	write_u8(&seed, 1);
	add_note(&seed, (struct note){ .kind = NOTE_TASKS_FORKED });
	add_note(&seed, (struct note){ .kind = NOTE_AGENT_STARTS });
	add_note(&seed, (struct note){ .kind = NOTE_CREDENTIAL_WANTED });
	add_note(&seed,
		 (struct note){ .kind = NOTE_PHASE, .exit = { .rank = 2, .phase = RANK_LOST } });
	add_note(&seed, (struct note){ .kind = NOTE_JOINED });
	script_add(&seed, WAIT, 20, NO_BYTES);
	script_add(&seed, PRINT, 0, BYTES('a', '\n', 'b', '\n'));
	if (agent_dies)
		script_add(&seed, DIE, 0, NO_BYTES);
	else
		add_note(&seed, (struct note){ NOTE_FAULT, .ending = ending_of("", "a cause") });
	run(writer_bytes(&seed));
	require(test.exits == 2 && test.endings == 1);
	sow(&seed);
}

static void make_seeds(void)
{
	sow_story(false);
	sow_story(true);
}

const struct part rpc_monitor = { .run = run, .make_seeds = make_seeds };
