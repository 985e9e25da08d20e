/* The start of a spawned step, on one of its nodes: see head/spawn/spawn.h. Main thread. */
#ifndef DCONN_AGENT_SPAWN_STARTUP_H
#define DCONN_AGENT_SPAWN_STARTUP_H

#include <pmix_common.h>

/* Runs the loop until the order has come, and gives each rank its application. */
void birth_take_order(void);
/* Runs the loop until the root's head has decided, and leaves its word for the tasks. */
void birth_await_release(void);

/* Any thread, after those two. */
uint32_t birth_own_step(void);
/* The rank that spawned this step; NULL if none did. */
const pmix_proc_t *birth_parent(void);

#endif
