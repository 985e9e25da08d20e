/* What a launcher gives the monitor of a node. */
#ifndef DCONN_MONITOR_PLAN_H
#define DCONN_MONITOR_PLAN_H

#include <sys/types.h>

#include "job/job.h"

/* Called on the monitor's thread. The first two wait until all of the node's tasks are forked. */
struct monitor_host {
	pid_t (*task_pid)(uint32_t rank);
	/* The status of a task that the launcher has reaped. False if it has yet to record that. */
	bool (*task_status)(uint32_t rank, int *status);
	/* Whether the launcher has told the tasks to end. */
	bool (*was_signalled)(void);
	/* Kills the step, when the head cannot be asked to. */
	bool (*kill_step)(void);
	/* Keeps the launcher from killing what the tasks have left, or lets it. May be NULL. */
	void (*hold_end)(bool held);
	/* Makes a new credential for the claim. NULL if credentials never expire. */
	bool (*make_credential)(const char *claim, struct writer *credential);
};

/* All that it points to outlasts the monitor. */
struct monitor_plan {
	const struct monitor_host *host;
	const struct job *job;
	uid_t uid; /* the job's */
	gid_t gid;
	/* The launcher has a cgroup for each task, and the task runs until that is empty. */
	bool waits_for_children;
	/* The user can write the parent of the server's directory, so a task makes it, and not
	 * root. */
	bool task_makes_server_dir;
	const gid_t *groups; /* the user's supplementary ones; NULL if the launcher is the user's */
	size_t group_count;
	int cleanup_record;      /* from cleanup_record_create(), for the monitor to take; or 0 */
	const char *socket_path; /* for invitations, where only the launcher can write; or NULL */
	/* Logs the step's record, a line of JSON, on closing. NULL if the site keeps none. */
	void (*write_record)(const char *line);
};

#endif
