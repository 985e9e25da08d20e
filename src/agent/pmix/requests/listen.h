/*
 * Finds the ranks that listen for losses, by the event handlers that they register. libpmix makes
 * no upcall for the event of a lost rank. libpmix's thread.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_LISTEN_H
#define DCONN_AGENT_PMIX_REQUESTS_LISTEN_H

#include "agent/pmix/compat/connection.h"

/* libpmix serves the request, once compat/default_handler.h has mended it. */
request_fn listen_on_request;

#endif
