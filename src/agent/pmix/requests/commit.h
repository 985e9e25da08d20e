/* PMIx_Commit. It goes to the agent's own store, and never reaches libpmix. */
#ifndef DCONN_AGENT_PMIX_REQUESTS_COMMIT_H
#define DCONN_AGENT_PMIX_REQUESTS_COMMIT_H

#include "agent/pmix/compat/connection.h"

request_fn commit_on_request;
/* In a step of one task: the store then shows this program's data, for as long as it runs. */
void commit_on_spawn(const struct caller *caller);

#endif
