/*
 * Removes the files that ranks registered, if the agent was killed before it could. Root must not
 * act on the job's paths, so a child process does, as the job's user and with the agent's view of
 * the file systems. A step that has left nothing to remove starts no process.
 */
#ifndef DCONN_MONITOR_REMOVER_H
#define DCONN_MONITOR_REMOVER_H

#include "monitor/state.h"

/* Once `agent_pid` is known: holds on to its mount namespace and root, which may end with it. */
void remover_note_agent(struct monitor *monitor);
/*
 * After the step's processes have ended, and the launcher has stopped waiting for children. Blocks
 * for LIMIT_CLEANUP_MS at most. Any thread.
 */
void remover_run(const struct monitor *monitor);

#endif
