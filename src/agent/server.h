#ifndef DCONN_AGENT_SERVER_H
#define DCONN_AGENT_SERVER_H

/* Starts libpmix's server, with our upcalls. Main thread, after the topology is loaded. */
void server_start(void);

#endif
