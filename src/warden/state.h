/* The warden, as its parts see it. */
#ifndef DCONN_WARDEN_STATE_H
#define DCONN_WARDEN_STATE_H

#include "step/ending.h"
#include "step/sideband.h"
#include "util/worker.h"
#include "warden/last_words.h"
#include "warden/warden.h"

/* All are closed on exec, and -1 once closed. A task inherits them all. */
enum warden_fd {
	FD_TOKEN,         /* the task that reads it starts the agent */
	FD_JOB,           /* the job description */
	FD_CONTROL,       /* notes: the warden's end */
	FD_CONTROL_AGENT, /* its closing is the news of the agent's death */
	FD_DOOR,          /* check-ins: the tasks' end */
	FD_DOOR_AGENT,    /* the warden holds it until it has told of that death */
	FD_LOG,           /* the agent's standard error */
	FD_LOG_AGENT,
	FD_VOUCHER, /* fresh vouchers: the warden's end */
	FD_VOUCHER_AGENT,
	FD_AGENT, /* a pidfd, only to wait on */
	FD_COUNT,
};

struct task {
	struct warden *warden;
	struct rank_exit exit; /* its phase is kept up to date */
	uint64_t exit_ms;
	pid_t pid;
	struct event *watch; /* on a pidfd, until it has ended */
	char *cgroup_procs;  /* if the launcher waits for its children; else NULL */
	bool lingers;        /* its first process has ended, but others run */
	bool untold_head, untold_agent;
};

struct warden {
	const struct warden_plan *plan;
	int fds[FD_COUNT];
	struct worker worker;

	/* The thread's. */
	struct pass pass;      /* the job's, with the latest voucher */
	struct writer voucher; /* that one, unless it is the job's */
	pid_t agent_pid;       /* from the kernel; 0 until the agent starts */
	struct task *tasks;    /* as in job_local_ranks() */
	uint32_t task_count, ended_count, lingering_count;
	struct event *control, *control_writable, *log, *batch, *death, *lingering;
	struct last_words last_words;
	bool used_pmix;          /* some rank here has */
	bool head_is_up_to_date; /* with the ranks' phases */
	bool watching;           /* the tasks are forked */
	bool batch_urgent;
	bool agent_gone;
	bool step_ending; /* at this warden's word */
};

void warden_close_fd(struct warden *warden, enum warden_fd which);
/* Tells the head, or failing that the user and the launcher. Only the first counts. Blocks. */
void warden_end_step(struct warden *warden, const struct ending *ending);

/* renewal.c */

/* It lasts until the next call. May block for a moment. */
const struct pass *warden_fresh_pass(struct warden *warden);
void warden_send_voucher(struct warden *warden);

/* watch.c */

bool watch_prepare(struct warden *warden);
/* After the thread has stopped. */
void watch_free(struct warden *warden);

#endif
