/*
 * Reads the agent's standard error, and passes each line on to this process's log. A line that is
 * not from the agent's own log, such as one of libpmix's, counts as a warning. The job's user can
 * write anything to this pipe. One thread at a time.
 */
#ifndef DCONN_MONITOR_LOG_AGENT_LOG_H
#define DCONN_MONITOR_LOG_AGENT_LOG_H

#include <stddef.h>

#include "util/log.h"

/* Starts as { 0 }. */
struct agent_log {
	char line[LOG_TEXT_SIZE]; /* the start of a line whose newline has yet to come */
	size_t length;
	/* The last error or unmarked line, which may say why the agent died. Empty if none. */
	char last[LOG_TEXT_SIZE];
};

/* Reads a bounded amount from a non-blocking pipe. False once all writers have closed it. */
bool agent_log_read(struct agent_log *log, int fd);
/* When the agent or the step has ended: reads what is left, even a line with no newline. */
void agent_log_drain(struct agent_log *log, int fd);

#endif
