#ifndef DCONN_AGENT_PMIX_SERVER_H
#define DCONN_AGENT_PMIX_SERVER_H

/* libpmix 6.1 drops a connection, at either end, over a message above 32 MiB. This is the format's
 * limit. */
#define MESSAGE_LIMIT_VARIABLE "PMIX_MCA_ptl_base_max_msg_size"
#define MESSAGE_LIMIT_MIB "4095"

/* Starts libpmix's server, with our upcalls. Main thread. */
void server_start(void);

#endif
