/* PMIx_Commit. It goes to the agent's own store, and never reaches libpmix. */
#ifndef DCONN_AGENT_DATA_COMMIT_H
#define DCONN_AGENT_DATA_COMMIT_H

#include "agent/filter/request.h"

request_fn commit_on_request;

#endif
