/*
 * Guards libpmix's port. Any user of the node can connect to it, and libpmix reads a newcomer's
 * greeting with a blocking call on its only thread: one silent connection would stop the server.
 *
 * libpmix has no hook for this, so the agent defines accept(). On that port alone, the kernel holds
 * a connection back until it has spoken, and libpmix gets it only if what it said names this job.
 */
#ifndef DCONN_AGENT_GATE_H
#define DCONN_AGENT_GATE_H

/* Once libpmix listens, and before anything else does. */
void gate_install(void);

#endif
