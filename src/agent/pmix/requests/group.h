/* PMIx_Group_construct and PMIx_Group_destruct, for clients of every release. */
#ifndef DCONN_AGENT_PMIX_REQUESTS_GROUP_H
#define DCONN_AGENT_PMIX_REQUESTS_GROUP_H

#include "agent/pmix/compat/connection.h"

request_fn group_on_construct, group_on_destruct;

#endif
