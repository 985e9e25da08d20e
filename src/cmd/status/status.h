#ifndef DCONN_CMD_STATUS_STATUS_H
#define DCONN_CMD_STATUS_STATUS_H

#include <stdbool.h>

struct status_options {
	const char
		*step; /* JOB.STEP, JOB, or a dconn run's process id; NULL for all of the user's */
	bool stacks, full, json;
};

/* dconn status. Returns its exit status. */
int show_status(const struct status_options *options);

#endif
