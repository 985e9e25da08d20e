#include "ranks.h"

#include <err.h>
#include <signal.h>
#include <stddef.h>
#include <sys/wait.h>

void ranks_kill(const struct ranks *ranks)
{
	for (uint32_t i = 0; i < ranks->count; i++)
		if (!atomic_load(&ranks->has_ended[i]))
			kill(ranks->pids[i], SIGKILL);
}

/* The count, if the process is no rank. */
static uint32_t index_of(const struct ranks *ranks, pid_t pid)
{
	uint32_t index = 0;

	while (index < ranks->count && ranks->pids[index] != pid)
		index++;
	return index;
}

static void report_failure(const struct ranks *ranks, uint32_t index, int status)
{
	const char *const how = WIFEXITED(status) ? "exited with status" : "was killed by signal";
	const int number = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);

	if (index < ranks->count)
		warnx("local rank %u %s %d", index, how, number);
	else
		warnx("the server %s %d", how, number);
}

bool ranks_await(struct ranks *ranks, struct rusage *other)
{
	struct rusage usage;
	bool passed = true;
	int status;

	for (pid_t pid; (pid = wait3(&status, 0, &usage)) > 0;) {
		const uint32_t index = index_of(ranks, pid);

		if (index < ranks->count)
			atomic_store(&ranks->has_ended[index], true);
		else if (other)
			*other = usage;
		if (status && passed) {
			report_failure(ranks, index, status);
			ranks_kill(ranks);
			passed = false;
		}
	}
	return passed;
}
