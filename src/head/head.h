/*
 * The head of a step: a thread inside the launcher. It makes the step's secret, introduces the
 * agents to each other, prints what the user must read, and holds the exit status.
 */
#ifndef DCONN_HEAD_HEAD_H
#define DCONN_HEAD_HEAD_H

#include "head/spawn/launch.h"
#include "job/auth.h"
#include "job/layout.h"

struct head;

/* Called on the head's thread. Each may block for a moment. */
struct head_host {
	/* Whether the credential was made for this claim, by a node that runs this user's step. */
	bool (*vouches)(struct bytes credential, const char *claim, struct dconn_error *why_not);
	/*
	 * Sends the step SIGTERM, and perhaps later SIGKILL. If it fails, the agents signal the
	 * ranks. With `succeeded`, the deaths that follow are no failure of the step's.
	 */
	bool (*signal_step)(int signal_number, bool succeeded);
	/* Whether the launcher has told the tasks to end. Any thread; may be NULL. */
	bool (*was_signalled)(void);
	/* Writes the command for a new step, unless it has no place. NULL if none can be spawned.
	 */
	enum spawn_fault (*plan_step)(const struct step_request *request, struct command *command,
				      struct dconn_error *error);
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
	struct lineage lineage;
	unsigned grace_seconds; /* from SIGTERM to SIGKILL */
};

/* NULL on failure. */
struct head *head_start(const struct head_plan *plan, struct contact *contact,
			struct dconn_error *error);
/*
 * Waits for the steps that were spawned, and frees the head. Returns the status of the ending that
 * it announced, which may be ENDED_WITH_ZERO, or else the highest of theirs, or 0. Accepts NULL.
 */
int head_stop(struct head *head);

#endif
