/* Which backends dconn check tries, and with what settings. */
#ifndef DCONN_CMD_CHECK_BACKENDS_H
#define DCONN_CMD_CHECK_BACKENDS_H

#include "config/settings.h"
#include "util/backend_list.h"

struct backend_trial {
	char name[BACKEND_NAME_SIZE];
	bool is_listed; /* a job may use it with no fallback */
	bool is_wanted; /* the settings count on it, so a failure to start deserves a warning */
	/* The user has not named it, so as in a job it must not open a library's TCP port. */
	bool fabric_only;
};

/* Those of the settings, then the others that were built. Returns how many. */
unsigned backend_trials_plan(const struct settings *settings,
			     struct backend_trial trials[MAX_BACKENDS]);
/* Changes a copy of the job's settings, so that they open this backend and no other. */
void backend_trial_apply(const struct backend_trial *trial, struct settings *settings);

#endif
