/* A rank's request, as the filter hands it to the module that knows its command. */
#ifndef DCONN_AGENT_PMIX_COMPAT_REQUEST_H
#define DCONN_AGENT_PMIX_COMPAT_REQUEST_H

#include "agent/pmix/compat/connection.h"

struct request {
	const struct caller *caller;
	struct message message;     /* after the command */
	struct writer *replacement; /* if written to, what libpmix gets instead */
};

/*
 * On libpmix's thread. True if the agent will answer the request, so libpmix must not see it. If
 * the function leaves the message's reader failed, the caller ends the step.
 */
typedef bool request_fn(struct request *request);

#endif
