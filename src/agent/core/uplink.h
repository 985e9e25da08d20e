/*
 * The agent's session with the head, and the way that each of its messages takes. The session lives
 * on the main thread. Any thread sends, by the functions of rpc/rpc.h on `agent->rpc`.
 *
 * A reply from the head's side comes on the main thread, and never before rpc_call() has returned.
 */
#ifndef DCONN_AGENT_CORE_UPLINK_H
#define DCONN_AGENT_CORE_UPLINK_H

#include "agent/core/agent.h"

enum uplink_state {
	UPLINK_JOINING, /* or it has failed to */
	UPLINK_JOINED,  /* perhaps dialling again */
	UPLINK_DOWN,    /* it has dialled in vain for DCONN_LOST_AFTER, so requests fail */
};

/* All of these: main thread. Messages wait until the second, which joins and opens the mesh. */
void uplink_init(struct agent *agent);
void uplink_start(struct agent *agent);
/* The messages that the head has not acknowledged. */
void uplink_export(const struct agent *agent, struct writer *messages);
enum uplink_state uplink_state(const struct agent *agent);
/* Whether the step goes on without what it loses. False until we have joined. */
bool uplink_step_goes_on(const struct agent *agent);
/* Why the head cannot be reached. */
struct ending uplink_failure(const struct agent *agent);

#endif
