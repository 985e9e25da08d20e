#include "agent/local/programs.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "util/clock.h"

/* One that has spawned or aborted, until it exits. Main thread. */
struct program {
	LIST_ENTRY(program) watched;
	uint32_t pid;
	struct event *exit_watch; /* on a pidfd */
	struct event *grace;      /* until it is killed */
	bool has_open_spawns;     /* it has spawned, and not finalized since */
};

enum deed {
	DEED_SPAWN,
	DEED_FINALIZE,
	DEED_ABORT,
};

/* On its way to the main thread. */
struct news {
	uint32_t pid;
	enum deed deed;
};

static LIST_HEAD(, program) programs;
static atomic_bool has_had_any;
static void (*on_reported)(void *context);

bool program_is_apart(uint32_t pid)
{
	return job_has_one_task(&this_agent.job) && pid != (uint32_t)tasks_pid(0);
}

void program_on_connect(uint32_t pid)
{
	has_had_any = has_had_any || program_is_apart(pid);
}

bool programs_have_run(void)
{
	return has_had_any;
}

static struct program *find(uint32_t pid)
{
	struct program *program;

	LIST_FOREACH(program, &programs, watched)
		if (program->pid == pid)
			break;
	return program;
}

static void report_failure(uint32_t pid)
{
	struct writer body = { 0 };

	write_u32(&body, pid);
	rpc_notify(&this_agent.rpc, ROOT_HEAD, TOPIC_PROGRAM_FAILED, &body);
}

static void forget(void *argument)
{
	struct program *program = argument;
	const int fd = event_get_fd(program->exit_watch);

	if (program->has_open_spawns)
		report_failure(program->pid);
	LIST_REMOVE(program, watched);
	event_free(program->exit_watch);
	event_free(program->grace);
	close(fd);
	free(program);
}

/* If we were stopped, it may have given up on its finalize, which is still in its socket. */
static void on_exited(evutil_socket_t fd, short what, void *program)
{
	agent_post(&this_agent, forget, program, LIMIT_SETTLE_MS);
}

static void send_signal(const struct program *program, int signal_number)
{
	syscall(SYS_pidfd_send_signal, event_get_fd(program->exit_watch), signal_number, NULL, 0);
}

static void on_grace_over(evutil_socket_t fd, short what, void *program)
{
	send_signal(program, SIGKILL);
}

/* NULL if it has exited. */
static struct program *watch(uint32_t pid)
{
	const int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct program *program;

	if (fd < 0 && errno != ESRCH)
		agent_cannot(ADVICE_OPEN_FILES, "watch process %u (%s)", pid, strerror(errno));
	if (fd < 0)
		return NULL;
	program = NEW(struct program, .pid = pid);
	program->exit_watch = must(event_new(this_agent.events, fd, EV_READ, on_exited, program));
	program->grace = must(evtimer_new(this_agent.events, on_grace_over, program));
	event_add(program->exit_watch, NULL);
	LIST_INSERT_HEAD(&programs, program, watched);
	return program;
}

static void take_news(void *argument)
{
	struct news *news = argument;
	struct program *program = find(news->pid);

	if (!program && news->deed != DEED_FINALIZE)
		program = watch(news->pid);
	if (program && news->deed == DEED_ABORT)
		timer_start(program->grace, LIMIT_PROGRAM_EXIT_MS);
	else if (program)
		program->has_open_spawns = news->deed == DEED_SPAWN;
	else if (news->deed == DEED_SPAWN)
		report_failure(news->pid);
	free(news);
}

static void post(uint32_t program, enum deed deed)
{
	if (program)
		agent_post(&this_agent, take_news, NEW(struct news, program, deed), 0);
}

void program_on_spawn(uint32_t program)
{
	post(program, DEED_SPAWN);
}

void program_on_finalize(uint32_t program)
{
	post(program, DEED_FINALIZE);
}

void program_on_abort(uint32_t program)
{
	post(program, DEED_ABORT);
}

static void report_all(void *context)
{
	struct program *program;

	LIST_FOREACH(program, &programs, watched) {
		if (program->has_open_spawns)
			report_failure(program->pid);
		program->has_open_spawns = false;
	}
	on_reported(context);
}

void programs_on_task_ended(void (*done)(void *context), void *context)
{
	const struct program *program;
	unsigned delay_ms = 0;

	LIST_FOREACH(program, &programs, watched)
		delay_ms = program->has_open_spawns ? LIMIT_SETTLE_MS : delay_ms;
	on_reported = done;
	agent_post(&this_agent, report_all, context, delay_ms);
}

void program_serve_end(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	struct program *program = find(read_u32(body));

	if (!program || !program->has_open_spawns)
		return;
	program->has_open_spawns = false; /* the head is ending those */
	send_signal(program, SIGTERM);
	timer_start(program->grace, LIMIT_PROGRAM_EXIT_MS);
}
