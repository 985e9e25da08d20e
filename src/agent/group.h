/* PMIx_Group_construct and PMIx_Group_destruct, for clients of every release. */
#ifndef DCONN_AGENT_GROUP_H
#define DCONN_AGENT_GROUP_H

#include "agent/filter/request.h"

request_fn group_on_construct, group_on_destruct;

#endif
