/* The variables that the agent and each task start with. Runs in a forked task, before its exec. */
#ifndef DCONN_MONITOR_ENVIRONMENT_H
#define DCONN_MONITOR_ENVIRONMENT_H

#include "monitor/monitor.h"

/* The caller frees the list, but not its strings. NULL if out of memory. */
char **environment_for_agent(char *const *job);
/*
 * Removes the variables of an outer job, and sets those of the agent's answer to a check-in. False
 * if that is malformed, or if out of memory.
 */
bool environment_apply(struct bytes answer, char ***environment, set_variable_fn *set_variable);

#endif
