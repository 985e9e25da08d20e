#include "agent/local/tasks.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/control/control.h"
#include "agent/core/ranks.h"
#include "agent/local/deadlock.h"
#include "agent/local/process.h"
#include "job/local.h"

static struct task {
	pid_t pid;
	int answer_fd;
} * tasks; /* as in job_local_ranks() */

static void (*on_task_ended)(void);

static void read_check_ins(struct rank_list local)
{
	struct check_in check_in;
	int fd;

	while (check_in_receive(AGENT_FD_CHECK_IN, &check_in, &fd) == RECEIVED) {
		uint32_t index = rank_list_find(local, check_in.rank);

		if (fd < 0)
			agent_cannot("Raise the limit on open files.", "hear all of its tasks");
		if (index == local.count)
			agent_cannot("", "place rank %u, which should run elsewhere",
				     check_in.rank);
		tasks[index] = (struct task){ check_in.pid, fd };
	}
}

bool tasks_read_notes(void)
{
	enum receipt receipt;
	struct note note;

	while ((receipt = note_receive_from(AGENT_FD_CONTROL, &note, &(pid_t){ 0 }, NULL)) ==
	       RECEIVED) {
		if (note.kind == NOTE_CHECK_CLIENT) {
			deadlock_check(note.exit.rank, note.client);
		} else {
			control_on_task_ended(&this_agent, note.exit);
			on_task_ended();
		}
	}
	return receipt != CLOSED;
}

void tasks_await_check_ins(void (*on_ended)(void))
{
	struct pollfd sources[] = { { AGENT_FD_CHECK_IN, POLLIN, 0 },
				    { AGENT_FD_CONTROL, POLLIN, 0 } };
	struct rank_list local = job_local_ranks(&this_agent.job);

	on_task_ended = on_ended;
	tasks = must(calloc(local.count, sizeof(*tasks)));
	for (uint32_t i = 0; i < local.count; i++) {
		while (!tasks[i].pid && !ranks_state(&this_agent, local.ranks[i]).has_ended) {
			poll(sources, COUNT_OF(sources), -1);
			read_check_ins(local);
			if (!tasks_read_notes())
				_exit(EXIT_SUCCESS);
		}
	}
	close(AGENT_FD_CHECK_IN);
}

pid_t tasks_pid(uint32_t index)
{
	return tasks[index].pid;
}

int tasks_socket(uint32_t index)
{
	return tasks[index].answer_fd;
}

void tasks_signal(struct agent *agent, int signal_number)
{
	const struct rank_list local = job_local_ranks(&agent->job);

	tasks_read_notes(); /* the pid of one that has ended may be another's by now */
	for (uint32_t i = 0; i < local.count; i++)
		if (tasks[i].pid && !ranks_state(agent, local.ranks[i]).has_ended)
			kill(tasks[i].pid, signal_number);
}
