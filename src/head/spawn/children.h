/* The spawned steps, as the root's head holds them: a launcher and a link each. */
#ifndef DCONN_HEAD_SPAWN_CHILDREN_H
#define DCONN_HEAD_SPAWN_CHILDREN_H

#include "head/core/router.h"

/* How a step's ranks have used PMIx, at its end. */
enum outcome {
	OUTCOME_FAILED, /* the step was ended, or a rank left without PMIx_Finalize */
	OUTCOME_UNUSED,
	OUTCOME_FINALIZED,
	OUTCOME_ENDED_WITH_ZERO,
	OUTCOMES,
};

/* Part of its owner, who sets the first seven fields. */
struct child {
	struct head *head;
	uint32_t parent_step;
	char parent_name[64], step_name[32]; /* for the user */
	bool has_started;                    /* its tasks may run */
	/* Its launcher has ended, and its link is read to the end. The owner may free it. */
	void (*on_ended)(struct child *child);
	/* The program of a one-task step that it descends from, or 0: see agent/local/programs.h.
	 */
	uint32_t program;

	LIST_ENTRY(child) of_root;
	struct link link; /* which has its step's number */
	int link_fd;
	pid_t pid;
	struct event *exit_watch; /* on a pidfd; NULL once the launcher is reaped */
	int exit_code;
	bool is_dismissed;
	bool has_own_ending; /* it came before any dismissal, so its status counts */
	bool is_connected;   /* so that its failure ends the family */
	enum outcome outcome;
};

bool child_start(struct child *child, struct command *command, struct dconn_error *error);
struct child *child_find(const struct head *head, uint32_t step);
/* Has the step end, with no word to the user. Later, not within the call. */
void child_dismiss(struct child *child);
void children_dismiss(struct head *head);
/* Those that descend from this program. Returns whether any was running. */
bool children_dismiss_of(struct head *head, uint32_t program);

/* TOPIC_STEP_ENDING and TOPIC_STEP_OVER. */
head_service_fn children_on_ending, children_on_over;

#endif
