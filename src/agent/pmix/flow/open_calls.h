/*
 * Bounds the memory of the calls that wait for a head's reply. A blocking call holds its rank back
 * by itself. This is for ranks that make non-blocking ones while srun is stopped. Any thread.
 */
#ifndef DCONN_AGENT_PMIX_FLOW_OPEN_CALLS_H
#define DCONN_AGENT_PMIX_FLOW_OPEN_CALLS_H

#include <stdbool.h>
#include <stddef.h>

/* Given the size of the call's data. If false, the call must fail with PMIX_ERR_OUT_OF_RESOURCE. */
bool open_calls_admit(size_t size);
/* When a call that was admitted is answered, with the same size. */
void open_calls_release(size_t size);

#endif
