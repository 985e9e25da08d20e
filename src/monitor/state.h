/* The monitor, as its parts see it. */
#ifndef DCONN_MONITOR_STATE_H
#define DCONN_MONITOR_STATE_H

#include <unistd.h>

#include "monitor/log/agent_log.h"
#include "monitor/recorder.h"
#include "monitor/reporter.h"
#include "util/worker.h"

/* All are closed on exec, and -1 once closed. A task inherits them all. */
enum monitor_fd {
	FD_TOKEN,          /* the task that reads it starts the agent */
	FD_JOB,            /* the job description */
	FD_CLEANUP,        /* the agent's record of the files to remove */
	FD_AGENT_MOUNTS,   /* its mount namespace, in which those paths hold */
	FD_AGENT_ROOT,     /* and its root directory */
	FD_CONTROL,        /* notes: the monitor's end */
	FD_CONTROL_AGENT,  /* its closing is the news of the agent's death */
	FD_CHECK_IN,       /* check-ins: the tasks' end */
	FD_CHECK_IN_AGENT, /* held open until the head knows that the agent has died */
	FD_LOG,            /* the agent's standard error */
	FD_LOG_AGENT,
	FD_CREDENTIAL, /* fresh credentials: the monitor's end */
	FD_CREDENTIAL_AGENT,
	FD_HANDOVER,    /* see rpc/handover.h */
	FD_AGENT,       /* a pidfd, only to resume it and wait */
	FD_INVITATIONS, /* it listens */
	FD_INVITER,
	FD_COUNT,
};

struct task {
	struct monitor *monitor;
	struct rank_exit exit; /* its phase is kept up to date */
	uint64_t exit_ms;
	pid_t pid;
	pid_t client;        /* see clients.h; 0 for none */
	struct event *watch; /* on a pidfd, until it has ended */
	char *cgroup_procs;  /* if the launcher waits for its children; else NULL */
	int pmi_fd;          /* see unread_pmi.h; else -1 */
	bool lingers;        /* its first process has ended, but others run */
	bool was_lost;       /* that is news only once */
	bool is_unsettled;   /* it has exited, and the agent may not have read its finalize yet */
	bool untold_head, untold_agent;
};

struct monitor {
	const struct monitor_plan *plan;
	int fds[FD_COUNT];
	struct worker worker;

	/* The thread's. */
	struct reporter reporter;
	struct recorder recorder;
	struct invitations *invitations; /* NULL if there is no socket */
	pid_t agent_pid;                 /* from the kernel; 0 until the agent starts */
	struct task *tasks;              /* as in job_local_ranks() */
	uint32_t task_count, ended_count, lingering_count;
	struct event *control, *control_writable, *log, *batch, *death, *lingering;
	struct event *look; /* at the clients; NULL until there is one */
	unsigned look_pause_ms;
	struct agent_log agent_log;
	bool watching; /* the tasks are forked */
	bool batch_urgent;
	bool agent_gone;
	bool refuses_sockets; /* the agent has passed a descriptor that is none */
};

static inline void monitor_close_fd(struct monitor *monitor, enum monitor_fd which)
{
	if (monitor->fds[which] >= 0)
		close(monitor->fds[which]);
	monitor->fds[which] = -1;
}

#endif
