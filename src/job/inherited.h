/*
 * The variables that a launcher or an MPI library sets to describe one rank of its own job. A step
 * that such a rank starts inherits them, and its ranks would take them for their own. Any thread.
 */
#ifndef DCONN_JOB_INHERITED_H
#define DCONN_JOB_INHERITED_H

#include "util/wire.h"

/*
 * Put before a variable's name, this holds the default that dconn gave it. While the two are equal,
 * the value is not the user's.
 */
#define DEFAULT_PREFIX "PMIX_HOST_DEFAULT_"

/* In the agent's answer to a task's check-in, one of these comes before each name and value. */
enum variable_action {
	VARIABLE_DEFAULT, /* a value of the user's own stays */
	VARIABLE_SET,
	VARIABLE_UNSET,
};

void variable_write(struct writer *answer, enum variable_action action, const char *name,
		    const char *value);

/* The value of `name` in a list of NAME=VALUE that ends with NULL; NULL if it has none. */
const char *variable_find(const char *const *environment, const char *name);
/* `variable` is NAME=VALUE, and one of `environment`. A setting of the user's gives false. */
bool describes_outer_job(const char *variable, const char *const *environment);

#endif
