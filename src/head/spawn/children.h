/* The spawned steps, as the root's head holds them: a launcher and a link each. */
#ifndef DCONN_HEAD_SPAWN_CHILDREN_H
#define DCONN_HEAD_SPAWN_CHILDREN_H

#include "head/spawn/family.h"
#include "head/spawn/launch.h"
#include "head/spawn/spawn.h"

struct child {
	LIST_ENTRY(child) in_family;
	struct head *head;
	uint32_t step;
	char step_name[32]; /* empty until it is born */
	pid_t pid;
	struct event *exit_watch; /* on a pidfd; NULL once the launcher is reaped */
	int exit_code;
	struct channel link;
	bool heard, dismissed;
	bool has_own_ending; /* it came before any dismissal, so its status counts */
	bool connected;      /* so that its failure ends the family */
	enum conduct conduct;
	struct birth birth;
};

/* NULL on failure. The child is freed once its launcher has ended, and its link is read. */
struct child *child_start(struct head *head, struct command *command, struct dconn_error *error);
struct child *child_find(const struct head *head, uint32_t step);
/* Ends the step, with no word to the user. Later, not within the call. */
void child_dismiss(struct child *child);
void children_dismiss(struct head *head);

/* POST_ENDING and POST_FAREWELL. */
head_service_fn children_on_ending, children_on_farewell;

#endif
