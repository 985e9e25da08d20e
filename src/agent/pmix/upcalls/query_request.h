/*
 * Fault: libpmix's server never frees two copies of each query that it passes to its host. Release:
 * 5.0. So a rank's query goes from the filter straight to the upcall, if that knows all its keys.
 * Test: growth.bats.
 */
#ifndef DCONN_AGENT_PMIX_UPCALLS_QUERY_REQUEST_H
#define DCONN_AGENT_PMIX_UPCALLS_QUERY_REQUEST_H

#include "agent/pmix/compat/connection.h"

request_fn query_on_request;

#endif
