/*
 * libpmix 5.0.7 gives a fence's error to the first rank of a node, and success to the others: as it
 * answers them, it overwrites the status with the result of a call to its data store. The host has
 * no part in that, and never hears of a time limit that passes while a local rank is missing. So
 * the agent wraps that call of the store, and puts the error back into each answer.
 */
#ifndef DCONN_AGENT_FENCE_ERRORS_H
#define DCONN_AGENT_FENCE_ERRORS_H

/* After PMIx_server_init(), before any client. No effect unless built and run with 5.0.7. */
void fence_errors_mend(void);

#endif
