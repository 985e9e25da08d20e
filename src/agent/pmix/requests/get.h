/*
 * The gets that a client cannot answer from its own store. Those for what a rank of this step has
 * put are answered from the agent's. libpmix is left the job's attributes, and other steps.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_GET_H
#define DCONN_AGENT_PMIX_REQUESTS_GET_H

#include "agent/pmix/compat/connection.h"

request_fn get_on_request;
/* From PMIx 5 on, a get with PMIX_GET_REFRESH_CACHE sends this request first. */
request_fn get_on_refresh;

#endif
