/* PMIx_Init: gives a client the job's description, by the store that it has picked. */
#ifndef DCONN_AGENT_PMIX_REQUESTS_INIT_H
#define DCONN_AGENT_PMIX_REQUESTS_INIT_H

#include "agent/pmix/compat/connection.h"

/* As the handlers of a connection. The first readies the store. */
void init_on_greeting(const struct caller *caller);
request_fn init_on_request;
bool init_on_reply(const struct caller *caller, struct bytes body);

#endif
