/* PMIx_Fence, PMIx_Connect and PMIx_Disconnect: the calls whose reply is a status alone. */
#ifndef DCONN_AGENT_PMIX_REQUESTS_BARRIER_H
#define DCONN_AGENT_PMIX_REQUESTS_BARRIER_H

#include "agent/pmix/compat/connection.h"

request_fn barrier_on_fence, barrier_on_connect, barrier_on_disconnect;

#endif
