/* Tries something in a child process, where a crash or a hang costs only that trial. */
#ifndef DCONN_CMD_ADMIN_TRIAL_H
#define DCONN_CMD_ADMIN_TRIAL_H

#include <stdbool.h>

struct backend_trial;
struct node_facts;

/* What the child wrote, to either stream; if nothing, how it ended. Trimmed. */
struct trial {
	bool passed;
	bool is_missing; /* there is no such program */
	char output[4096];
};

struct trial_plan {
	const char *const *words;
	const struct node_facts *facts;
	const struct backend_trial *backend;
};

/* The function returns whether the trial has passed. */
void trial_call(struct trial *trial, bool (*attempt)(const struct trial_plan *plan),
		const struct trial_plan *plan);
/* The words end with NULL, and the first is looked for in PATH. */
void trial_run(struct trial *trial, const char *const *words);

#endif
