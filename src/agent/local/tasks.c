#include "agent/local/tasks.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/core/agent.h"
#include "agent/core/ranks.h"
#include "agent/pmi/pmi.h"
#include "agent/pmix/environment.h"
#include "job/local.h"
#include "util/io.h"

static struct task {
	pid_t pid;
	int answer_fd;
} * tasks; /* as in job_local_ranks() */

static void read_check_ins(struct rank_list local)
{
	struct check_in check_in;
	int fd;

	while (check_in_receive(AGENT_FD_DOOR, &check_in, &fd) == RECEIVED) {
		uint32_t index = rank_list_find(local, check_in.rank);

		if (fd < 0)
			agent_cannot("Raise the limit on open files.", "hear all of its tasks");
		if (index == local.count)
			agent_cannot("", "place rank %u, which should run elsewhere",
				     check_in.rank);
		tasks[index] = (struct task){ check_in.pid, fd };
	}
}

void tasks_await_check_ins(void)
{
	struct pollfd sources[] = { { AGENT_FD_DOOR, POLLIN, 0 }, { AGENT_FD_CONTROL, POLLIN, 0 } };
	struct rank_list local = job_local_ranks(&agent.job);

	tasks = must(calloc(local.count, sizeof(*tasks)));
	for (uint32_t i = 0; i < local.count; i++) {
		while (!tasks[i].pid && !ranks_has_ended(local.ranks[i])) {
			poll(sources, COUNT_OF(sources), -1);
			read_check_ins(local);
			ranks_read_notes();
		}
	}
	close(AGENT_FD_DOOR);
}

pid_t tasks_pid(uint32_t index)
{
	return tasks[index].pid;
}

void tasks_release(void)
{
	struct rank_list local = job_local_ranks(&agent.job);

	for (uint32_t i = 0; i < local.count; i++) {
		struct writer answer = { 0 };

		if (!tasks[i].pid)
			continue;
		environment_write(local.ranks[i], &answer);
		write_all(tasks[i].answer_fd, must_write(&answer));
		writer_free(&answer);
	}
	for (uint32_t i = 0; i < local.count; i++)
		if (tasks[i].pid)
			pmi_serve(local.ranks[i], tasks[i].answer_fd);
}

static void signal_all(int signal_number)
{
	struct rank_list local = job_local_ranks(&agent.job);

	ranks_read_notes(); /* the pid of one that has ended may be another's by now */
	for (uint32_t i = 0; i < local.count; i++)
		if (tasks[i].pid && !ranks_has_ended(local.ranks[i]))
			kill(tasks[i].pid, signal_number);
}

void tasks_terminate(void)
{
	signal_all(SIGTERM);
}

void tasks_kill(void)
{
	signal_all(SIGKILL);
}
