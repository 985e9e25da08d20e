/* The start of a spawned step, on one of its nodes: see head/spawn/spawn.h. Main thread. */
#ifndef DCONN_AGENT_STARTUP_H
#define DCONN_AGENT_STARTUP_H

/* Runs the loop until the spawn request has come, and gives each rank its application. */
void startup_fetch_request(void);
/* Runs the loop until the root's head has decided, and leaves the request, or an empty file, for
 * the tasks. */
void startup_await_release(void);

#endif
