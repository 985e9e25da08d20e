/*
 * Fault: any user of the node can connect to libpmix's port, and claim any user id. libpmix also
 * reads a client's first message with a blocking call, so a silent client would stop the server.
 * Releases: 4.2 to 6.1. Tests: gate.bats, strangers.bats and services-srun.bats.
 *
 * The agent defines accept(). It gives libpmix a connection only if the kernel says that the job's
 * user made it, and only once that first message, the greeting, has arrived in full.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_GATE_H
#define DCONN_AGENT_PMIX_COMPAT_GATE_H

#include <stdbool.h>

/*
 * Call it after libpmix starts, and before the agent opens any other port. All connections are
 * refused until then. Ends the step if libpmix does not call our accept().
 */
void gate_install(void);
/* False on a kernel that cannot say which user made a connection. Any thread. */
bool gate_knows_users(void);

#endif
