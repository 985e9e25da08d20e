/*
 * Every time limit of the control plane, in milliseconds. libdconn has its own, and so has
 * net/listener.h, which the two share.
 *
 * Only DCONN_CONNECT_TIMEOUT, and those that derive from DCONN_LOST_AFTER, can lead to a verdict
 * on a node that may be alive.
 * The fixed ones pace messages, let news arrive before a verdict on what has already ended, or
 * bound a wait whose expiry does no harm.
 */
#ifndef DCONN_CONFIG_LIMITS_H
#define DCONN_CONFIG_LIMITS_H

/* clang-format off */

/* From DCONN_LOST_AFTER, in ms. */
#define LIMIT_SUSPECT_MS(lost_after)    ((lost_after) / 3) /* silence that is reported */
#define LIMIT_UNANSWERED_MS(lost_after) ((lost_after) / 2) /* since a ping, for a loss */
#define LIMIT_TAKEOVER_MS(lost_after)   ((lost_after) / 3) /* the head's silence, for an election */
#define LIMIT_ALONE_MS(lost_after)      ((lost_after) * 2) /* silence, with no head and no leader */
#define LIMIT_ROUND_MS(lost_after)      ((lost_after) < 20000 ? (lost_after) / 20 : 1000) /* of a watch */

enum {
	/* Sessions. */
	LIMIT_STALL_MS         = 2000,   /* with nothing acknowledged by TCP, a session dials again */
	LIMIT_REDIAL_MS        = 500,    /* the longest pause between two dials */
	LIMIT_FULL_QUEUE_MS    = 5,      /* before a full queue or socket is tried again */
	LIMIT_CREDENTIAL_MS    = 1000,   /* an older credential is renewed; a site may expire them fast */
	LIMIT_RENEWAL_MS       = 5000,   /* an agent waits for a new one, and then tries the old */

	/* The error manager. */
	LIMIT_TICK_MS          = 100,
	LIMIT_REVIEW_MS        = 200,    /* between two looks at all the facts */
	LIMIT_REPORT_WAIT_MS   = 250,    /* a shorter wait costs no message */
	LIMIT_PONG_MS          = 200,    /* between signs of life, while relayed data hides pings */
	LIMIT_CONFIRM_MS       = 500,    /* since a ping, for a warning */
	LIMIT_FORGET_MS        = 3000,   /* with no more reports of its silence, a node is cleared */
	LIMIT_SLOW_START_MS    = 10000,  /* a wait for ranks that have not started gets a warning */
	LIMIT_LATE_NODES_MS    = 60000,  /* from then on: does the job still have its late nodes? */
	LIMIT_LOSS_NEWS_MS     = 200,    /* a failed rank, in a step that goes on: was it cancelled? */
	LIMIT_VERDICT_MS       = 400,    /* a failed rank or link: do all ranks end by themselves? */
	LIMIT_CLOSED_MS        = 2000,   /* an agent's process has ended: are its exits on the way? */
	LIMIT_CAUSE_MS         = 5000,   /* an effect is known: is its cause, or a kill, on the way? */
	LIMIT_CHECKPOINT_MS    = 600000, /* ranks were told to end, and may be saving their state */
	LIMIT_ABORT_ZERO_MS    = 200,    /* an abort with 0: is a failure on the way? */
	LIMIT_ABORT_EXIT_MS    = 500,    /* a PMI rank that has aborted flushes its output */
	LIMIT_ELECTION_MS      = 50,     /* a round of the agents' log */

	/* Services. */
	LIMIT_HEAD_REPLY_MS    = 250,    /* where the head keeps a call's limit, the agent adds this */
	LIMIT_DECISION_MS      = 500,    /* past a fence's limit, for the nodes to agree on its result */
	LIMIT_PROCTABLE_MS     = 5000,   /* a debugger wants the other ranks even if one node hangs */
	LIMIT_SHARE_NAMES_MS   = 2000,   /* a publish waits for the job's other steps to have the name */
	LIMIT_LATE_KEY_MS      = 2000,   /* a get waits for a key of a started local rank, as in libpmix */
	LIMIT_SHARED_GET_MS    = 50,     /* gets whose limits end this close together share a request */
	LIMIT_FINALIZE_MS      = 1000,   /* for peers to confirm; PMIx_Finalize gives up after 2 s */
	LIMIT_LAST_EVENTS_MS   = 800,    /* before that, for the node's last events to be sent */
	LIMIT_DRAIN_LOOK_MS    = 1,      /* with no event written for this long, libpmix has none queued */
	LIMIT_DRAIN_RETRY_MS   = 100,    /* before a sender of events asks again, if a session was full */
	LIMIT_PAUSED_MS        = 1,      /* libpmix's thread rests, with only a paused rank to read from */
	LIMIT_EVENT_CACHE_MS   = 120000, /* libpmix keeps an event this long */
	LIMIT_PROGRAM_EXIT_MS  = 5000,   /* a shell's program has aborted, or has had SIGTERM, and exits */
	LIMIT_GREETING_MS      = 10000,  /* a client that has connected says who it is */
	LIMIT_GATE_PROOF_MS    = 60000,  /* libpmix accepts our trial connection */

	/* Monitors, and a step's end. */
	LIMIT_FAILED_EXIT_MS   = 100,    /* exits are sent in batches, and sooner if one is a failure */
	LIMIT_CLEAN_EXIT_MS    = 1000,
	LIMIT_SETTLE_MS        = 200,    /* a task has ended: does a child of its hold its connection? */
	LIMIT_LEAVE_MS         = 250,    /* for peers to confirm, when the last task has ended */
	LIMIT_OFFER_MS         = 3000,   /* if other tasks still run by then, the head takes a node's data */
	LIMIT_MONITOR_REPLY_MS = 10000,  /* for the head to answer a monitor's fault, or its offer */
	LIMIT_MONITOR_END_MS   = 60000,  /* for it to take the last news, if no agent has named a limit */
	LIMIT_MONITOR_MOST_MS  = 600000, /* if the head has never heard of it; and the most that an agent may name */
	LIMIT_STAGGER_MS       = 500,    /* times its id: a node that is cut off from all others waits */
	LIMIT_CHILDREN_MS      = 50,     /* between looks at whether children still run */
	LIMIT_STATUS_MS        = 1000,   /* for the launcher to record a task that it has reaped */
	LIMIT_AGENT_EXIT_MS    = 2000,   /* for an agent to hand over, remove its files and exit */
	LIMIT_CLEANUP_MS       = 10000,  /* for the removal of the files that a killed agent has left */
	LIMIT_AGENT_DEATH_MS   = 5000,   /* it has died in a step that is ending: will the tasks follow? */
	LIMIT_TASK_HOLD_MS     = 30000,  /* a task whose agent has failed waits until the user is told */
	LIMIT_INVITATION_MS    = 1000,   /* for its sender to write it; and until it is sent again */
	LIMIT_FIRST_LOOK_MS    = 2000,   /* from a client's PMIx_Init to the first look for a deadlock */
	LIMIT_LAST_LOOK_MS     = 300000, /* the pause between two looks doubles, up to this */
	LIMIT_LOG_LINE_MS      = 100,    /* after a burst, one line passes to slurmd's log in this time */

	/* dconn status. */
	LIMIT_ASKING_MS        = 4400,   /* the whole command, which has to be over in 5 s */
	LIMIT_SQUEUE_MS        = 2000,   /* for Slurm to list its steps beside dconn runs, or under stepmgr */
	LIMIT_INVITE_MS        = 300,    /* with no call from the head, more nodes get the invitation */
	LIMIT_ANSWER_MS        = 4000,   /* the most that a head takes */
	LIMIT_GATHER_MS        = 1000,   /* for the ranks' states to come up the tree */
	LIMIT_GATHER_AGAIN_MS  = 1500,   /* for the nodes that this has missed, each asked by itself */
	LIMIT_GATHER_LEVEL_MS  = 150,    /* each level of the tree has this much less than the one above */
	LIMIT_TRACEE_MS        = 100,    /* for a rank that is blocked in the kernel to stop */

	/* A step's report and record. */
	LIMIT_TIMINGS_MS       = 50,     /* a node's moments of start-up go to the head in batches */
	LIMIT_LAST_NEWS_MS     = 1000,   /* the tasks have ended: are the last exits on the way? */
	LIMIT_RECORD_TAKEN_MS  = 2000,   /* from then, for the first node to have taken the record */
	LIMIT_STEP_CLOCK_MS    = 2000,   /* Slurm's clock for a step's time limit starts before ours */
	LIMIT_RECORD_PING_MS   = 30000,  /* between pings, while that node waits for the others to end */
	LIMIT_RECORD_MOST_MS   = 14 * 24 * 3600 * 1000, /* that wait in all, since a monitor is root's */

	/* The launchers. */
	LIMIT_RUN_GRACE_MS     = 5000,   /* from SIGTERM to SIGKILL under dconn run, which has no KillWait */
	LIMIT_PROMPT_MS        = 50,     /* a rank's unfinished line counts as a prompt, and is shown */
	LIMIT_OPEN_LINE_MS     = 10000,  /* other ranks' lines wait for its end */
	LIMIT_TTY_LINE_MS      = 2000,   /* the same on a terminal, where somebody watches */
	LIMIT_ORPHANS_MS       = 50,     /* for the killed ranks of a killed dconn run to stop making files */
	LIMIT_SLURM_CALL_MS    = 2000,   /* at a step's end, for the monitor's call into Slurm to return */
	LIMIT_NAME_LOOKUP_MS   = 100,    /* for NodeAddr to resolve */
	LIMIT_OUTPUT_MS        = 1000,   /* for the ranks' last output to reach srun */
	LIMIT_SLOW_READER_MS   = 60000,  /* and for srun's own reader to take it */
	LIMIT_OUTPUT_POLL_MS   = 2,
};

/* clang-format on */

/* The agent's own limit for a call whose limit the head keeps. 0 is none. */
static inline unsigned limit_after_head(unsigned timeout_ms)
{
	return timeout_ms && timeout_ms + LIMIT_HEAD_REPLY_MS > timeout_ms
		       ? timeout_ms + LIMIT_HEAD_REPLY_MS
		       : timeout_ms;
}

#endif
