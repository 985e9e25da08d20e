/* Gets of what a group's construct has brought, of which libpmix knows nothing. */
#ifndef DCONN_AGENT_GROUP_GET_H
#define DCONN_AGENT_GROUP_GET_H

#include "agent/filter/request.h"

/*
 * Answers a get of a member's PMIX_GROUP_INFO, which has the group's id as a qualifier. Lets
 * libpmix fetch what a member had committed, even if the get has PMIX_IMMEDIATE. Passes all else
 * on.
 */
request_fn group_get_on_request;

#endif
