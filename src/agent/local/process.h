/*
 * The one agent of this process. libpmix has one server in a process, and its upcalls carry no
 * context, so the code around it finds the agent here. The layers below, such as core, are given
 * theirs as an argument.
 */
#ifndef DCONN_AGENT_LOCAL_PROCESS_H
#define DCONN_AGENT_LOCAL_PROCESS_H

#include <stdnoreturn.h>

#include "agent/core/agent.h"

extern struct agent this_agent;

/* Reports a fault through the monitor, and exits. The cause follows "NODE cannot ". Any thread. */
noreturn void agent_cannot(const char *advice, const char *format, ...) PRINTF_LIKE(2, 3);
noreturn void agent_exit_over(const struct ending *ending);

#endif
