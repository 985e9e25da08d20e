/*
 * Guards libpmix's port, to which any user of the node can connect. libpmix takes a newcomer's word
 * for its user id. It also reads the greeting with a blocking call on its only thread, so one
 * silent connection would stop the server.
 *
 * libpmix has no hook for this, so the agent defines accept(). On that port alone, the kernel holds
 * a connection back until it has spoken. libpmix gets it only if the kernel says that it is the
 * job's user's, and if what it said is a greeting.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_GATE_H
#define DCONN_AGENT_PMIX_COMPAT_GATE_H

#include <stdbool.h>

/*
 * Once libpmix listens, and before anything else does. Until then, nobody gets in. Ends the step if
 * libpmix does not call our accept().
 */
void gate_install(void);
/* False on a kernel that cannot say whose a connection is. Any thread. */
bool gate_knows_users(void);

#endif
