#include "monitor/unread_pmi.h"

#include <sys/socket.h>

#include "job/local.h"
#include "rpc/topics.h"

static void close_socket(struct task *task)
{
	if (task->pmi_fd >= 0)
		close(task->pmi_fd);
	task->pmi_fd = -1;
}

static bool is_socket(int fd)
{
	return getsockopt(fd, SOL_SOCKET, SO_TYPE, &(int){ 0 }, &(socklen_t){ sizeof(int) }) == 0;
}

/* Closing a file of the user's could block on its file system, so that one stays open. */
void unread_pmi_keep(struct monitor *monitor, uint32_t rank, int fd)
{
	const uint32_t index = rank_list_find(job_local_ranks(monitor->plan->job), rank);

	if (!is_socket(fd)) {
		monitor->refuses_sockets = true;
	} else if (index == monitor->task_count) {
		close(fd);
	} else {
		close_socket(&monitor->tasks[index]);
		monitor->tasks[index].pmi_fd = fd;
	}
}

static void send_unread(const struct task *task)
{
	uint8_t data[PMI_READ_SIZE];
	const ssize_t size = recv(task->pmi_fd, data, sizeof(data), MSG_DONTWAIT | MSG_PEEK);
	struct writer body = { 0 };

	if (size <= 0)
		return;
	write_u32(&body, task->exit.rank);
	write_bytes(&body, (struct bytes){ data, (size_t)size });
	rpc_call(&task->monitor->reporter.rpc, OWN_HEAD, TOPIC_UNREAD_PMI, &body, 0,
		 rpc_ignore_reply, NULL);
}

void unread_pmi_send(struct monitor *monitor)
{
	for (uint32_t i = 0; i < monitor->task_count; i++)
		if (monitor->tasks[i].pmi_fd >= 0)
			send_unread(&monitor->tasks[i]);
	unread_pmi_close(monitor);
}

void unread_pmi_close(struct monitor *monitor)
{
	for (uint32_t i = 0; i < monitor->task_count; i++)
		close_socket(&monitor->tasks[i]);
}
