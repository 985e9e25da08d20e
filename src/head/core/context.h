/*
 * The head of a step, as its parts see it. It lives in the launcher, makes the step's secret,
 * routes the nodes' messages, runs the error manager, and prints what the user must read.
 *
 * All of it belongs to one event loop's thread, which never blocks. Each part keeps its own state
 * behind one field here.
 */
#ifndef DCONN_HEAD_CORE_CONTEXT_H
#define DCONN_HEAD_CORE_CONTEXT_H

#include "errmgr/runner.h"
#include "head/core/launch.h"
#include "job/auth.h"
#include "rpc/invitation.h"
#include "rpc/rpc.h"
#include "rpc/topics.h"
#include "rpc/waker.h"
#include "util/clock.h"
#include "util/must.h"
#include "util/offload.h"

/* The launcher's part. All but the third may block, and are called on a thread of their own. */
struct head_host {
	/* Whether the credential was made for this claim, by a node that runs this user's step. */
	bool (*check_credential)(struct bytes credential, const char *claim,
				 struct dconn_error *why_not);
	/*
	 * Sends the step SIGTERM or SIGKILL. If it fails, the agents signal the ranks. With
	 * `succeeded`, the deaths that follow are no failure of the step's.
	 */
	bool (*signal_step)(int signal_number, bool succeeded);
	/* Whether the launcher has told the tasks to end. May be NULL. */
	bool (*was_signalled)(void);
	/* Writes the command for a new step, unless there is no room for it. May be NULL. */
	enum spawn_fault (*plan_step)(const struct step_request *request, struct command *command,
				      struct dconn_error *error);
	/* Writes each step of the job as two texts: its namespace and its nodes. May be NULL. */
	bool (*list_steps)(struct writer *steps, struct dconn_error *error);
	/* Adds our address. False if no monitor of that step has taken it. */
	bool (*deliver)(const char *nspace, const char *nodes, struct invitation invitation);
	/* Whether it was a time limit that had the tasks signalled. May be NULL. */
	bool (*has_timed_out)(void);
	/* Marks the nodes that the job has lost, or none if it cannot tell. May be NULL. */
	void (*find_removed_nodes)(const struct layout *layout, bool *is_removed);
};

/* It outlasts the head. */
struct head_plan {
	const struct head_host *host;
	const char *step_name;
	const struct layout *layout;
	const struct in6_addr *ip; /* to listen at; NULL for every address */
	struct port_range ports;
	const char *trace; /* DCONN_TRACE; may be NULL */
	bool report;       /* even if no agent asks for one */
	bool goes_on;      /* without the ranks and nodes that are lost */
	enum watching watching;
	struct lineage lineage;
	unsigned grace_seconds; /* from SIGTERM to SIGKILL */
	const char *nspace;
	unsigned lost_after_ms; /* as far as the launcher knows it: it cannot read mpi.conf */
	unsigned time_limit_ms; /* 0 for none: see status/time_limit.h */
	bool time_limit_stacks; /* its status has call stacks */
};

/* Its clock, its network and its threads: the real ones, or a simulation's. */
struct head_system {
	struct event_base *events;
	const struct rpc_transport *transport;
	/* So that none waits for another. */
	struct offload *cluster_calls;  /* credentials, and the search for other steps */
	struct offload *launcher_calls; /* signals and spawns */
	struct offload *output;
};

struct head {
	const struct head_plan *plan;
	struct head_system system;
	uint32_t step; /* our number in the family */
	struct rpc rpc;
	struct runner errors;
	bool is_closing; /* our own tasks have ended */

	/* Set by head.c, for the parts below it. */
	void (*serve)(struct head *head, const struct rpc_message *message);
	void (*on_step_ended)(struct head *head, uint32_t step, bool has_failed);
	struct event *review; /* see head_review_soon() */
	struct admission *admission;
	struct contact contact;  /* its port and key */
	struct foreign *foreign; /* NULL unless a node has another protocol */
	struct node *nodes;
	struct late_nodes *late_nodes; /* NULL if the launcher ends the step over them */
	struct waker waker;
	struct handovers *handovers; /* NULL until a node has finished */
	LIST_HEAD(, link) links;
	LIST_HEAD(, peer) peers;
	LIST_HEAD(, peer_link) peer_links;
	struct inviter *inviter; /* NULL until the first invitation */
	unsigned lost_after_ms;  /* for peers: the plan's, until an agent names its own */
	struct report *report;
	size_t unprinted;                        /* bytes */
	size_t unread_signals, draining_signals; /* bytes: see services/signals.c */
	struct link *to_root;                    /* NULL at the root */
	uint32_t exits_told;                     /* to the root */
	struct event *time_limit;                /* NULL if the plan has none */
	struct event *closing;                   /* looks whether the head may go */

	/* Only at the root. */
	LIST_HEAD(, child) children;
	LIST_HEAD(, spawn) spawns; /* those that are unanswered */
	uint32_t last_step, open_announcements;
	int children_status;           /* the highest exit code */
	LIST_HEAD(, known_step) steps; /* empty until the first spawn, or search for a step */
	LIST_HEAD(, barrier) barriers;
	struct names *names;
	struct discovery *discovery;     /* NULL until a rank needs another family */
	struct step_search *step_search; /* likewise */
	TAILQ_HEAD(, held_barrier) held_barriers;
	bool has_warned_of_outsider;
};

/* A service. If the message is a request, it replies, now or later. `body` lasts for the call. */
typedef void head_service_fn(struct head *head, struct rpc_sender from, struct reader *body);

static inline struct rpc_address head_agent(const struct head *head, uint32_t node)
{
	return (struct rpc_address){ head->step, node };
}

/* Tells the error manager that the step cannot go on. */
static inline void head_fault(struct head *head, const struct ending *ending)
{
	runner_tell(&head->errors, &(struct fact){ FACT_FAULT, NO_NODE, .ending = ending });
}

/* Has the services that wait for other families look again, from the loop. */
static inline void head_review_soon(struct head *head)
{
	timer_start(head->review, 0);
}

static inline const struct evidence *head_evidence(const struct head *head)
{
	return errmgr_evidence(head->errors.errmgr);
}

/* 0 unless the step has been ended. */
static inline int head_status(const struct head *head)
{
	return errmgr_status(head->errors.errmgr);
}

#endif
