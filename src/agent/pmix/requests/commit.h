/* PMIx_Commit. It goes to the agent's own store, and never reaches libpmix. */
#ifndef DCONN_AGENT_PMIX_REQUESTS_COMMIT_H
#define DCONN_AGENT_PMIX_REQUESTS_COMMIT_H

#include "agent/pmix/compat/request.h"

request_fn commit_on_request;

#endif
