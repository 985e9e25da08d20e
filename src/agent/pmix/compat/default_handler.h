/*
 * Fault: libpmix's server forgets a client's default event handler, so only handlers that name an
 * event get it. Open MPI 4.1 has no other, and could not be told of a failure.
 * Releases: 4.2.2 to 6.1.0 at least. Test: tests/e2e/two-steps.bats, a receive from a failed step.
 *
 * So the agent writes such an event to the client itself. It does not mend the registration, since
 * Open MPI would then abort on every event. Any thread.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_DEFAULT_HANDLER_H
#define DCONN_AGENT_PMIX_COMPAT_DEFAULT_HANDLER_H

#include "agent/pmix/compat/connection.h"

/* Names the client that gets the events, in place of the last. One's abort ends the step. */
void default_handler_choose(const struct caller *client);
/* Sends nothing if that client has gone, or has PMIx 3. */
void default_handler_notify(pmix_status_t code, const pmix_proc_t *source);

#endif
