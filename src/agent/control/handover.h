/* The agent's part in rpc/handover.h. */
#ifndef DCONN_AGENT_CONTROL_HANDOVER_H
#define DCONN_AGENT_CONTROL_HANDOVER_H

#include "agent/core/agent.h"

/*
 * Gives the peers a moment to confirm what we have sent, and then writes the handover, in place of
 * any earlier one. Calls `done` on the main thread. With `is_final` the agent must then exit,
 * before its loop runs again. Any thread.
 */
void handover_make(struct agent *agent, bool is_final, void (*done)(void *context), void *context);

#endif
