/* The agent's connection to the head. It lives on the main thread; any thread may call. */
#ifndef DCONN_AGENT_CORE_UPLINK_H
#define DCONN_AGENT_CORE_UPLINK_H

#include "job/ending.h"
#include "rpc/sideband.h"

/* Main thread. Joins, and then opens the mesh. */
void uplink_start(void);
/* Takes the writer. Messages keep their order, and wait until the head has let us in. */
void uplink_send(enum sideband_type type, struct writer *body);
/*
 * Runs a function on the main thread, once all that was sent before is written, or never can be. In
 * an agent that is parked, it waits only for a moment.
 */
void uplink_after_sends(void (*run)(void *argument), void *argument);
/* Main thread. Whether the head will learn of our end by the closing of a connection. */
bool uplink_closes_with_agent(void);
/* Ends the step: through the head if we are connected, or else through the monitor. */
void uplink_end_step(const struct ending *ending);
/* Main thread. Something waits, so end the step if a connect has been lost with the uplink. */
void uplink_on_waiting(void);
/* A node that we wait for is past the limit on silence. With no head either, we cannot go on. */
void uplink_on_long_silence(void);

#endif
