#include "monitor/clients.h"

#include <event2/event.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "config/limits.h"
#include "job/local.h"
#include "util/clock.h"
#include "util/mutex_wait.h"
#include "util/text.h"

/* The agent is not trusted, and must learn nothing of other users' processes. */
static bool is_users(const struct monitor *monitor, pid_t process)
{
	char path[sizeof("/proc/2147483647")];
	struct stat folder;

	text_format(path, sizeof(path), "/proc/%d", process);
	return stat(path, &folder) == 0 && folder.st_uid == monitor->plan->uid;
}

/* Most gets come soon after PMIx_Init, so the pauses grow. A lost note is made up next time. */
static void look(evutil_socket_t fd, short what, void *argument)
{
	struct monitor *monitor = argument;
	bool has_client = false;

	for (uint32_t i = 0; i < monitor->task_count; i++) {
		const struct task *task = &monitor->tasks[i];

		if (!task->exit.task_runs || !is_users(monitor, task->client))
			continue;
		has_client = true;
		if (mutex_wait_find(task->client, NULL))
			note_send(monitor->fds[FD_CONTROL],
				  &(struct note){ NOTE_CHECK_CLIENT, .exit.rank = task->exit.rank,
						  .client = task->client });
	}
	monitor->look_pause_ms = MIN(2 * monitor->look_pause_ms, (unsigned)LIMIT_LAST_LOOK_MS);
	if (has_client)
		timer_start(monitor->look, monitor->look_pause_ms);
}

void clients_watch(struct monitor *monitor, uint32_t rank, pid_t client)
{
	const uint32_t index = rank_list_find(job_local_ranks(monitor->plan->job), rank);

	if (!monitor->look)
		monitor->look = evtimer_new(monitor->worker.events, look, monitor);
	if (!monitor->look || index == monitor->task_count)
		return;
	monitor->tasks[index].client = client;
	if (monitor->look_pause_ms != LIMIT_FIRST_LOOK_MS) { /* else that look is still to come */
		monitor->look_pause_ms = LIMIT_FIRST_LOOK_MS;
		timer_start(monitor->look, LIMIT_FIRST_LOOK_MS);
	}
}
