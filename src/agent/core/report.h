/* What an agent tells its head: facts, a warning, and the times of its start-up. Any thread. */
#ifndef DCONN_AGENT_CORE_REPORT_H
#define DCONN_AGENT_CORE_REPORT_H

#include "agent/core/agent.h"
#include "errmgr/fact.h"
#include "rpc/timings.h"

void report_init(struct agent *agent);
void report_fact(struct agent *agent, const struct fact *fact);

/*
 * Logs it. The first with each format, a literal, also goes to the user, but only once a rank has
 * called PMIx_Init: the state of the network is no concern of a step that does not use it.
 */
void report_warning(struct agent *agent, const char *format, ...) PRINTF_LIKE(2, 3);
void report_release_warning(struct agent *agent);
/* Logs why the step ends, unless an earlier call has. */
void report_log_ending(struct agent *agent, const struct ending *ending);

/*
 * These reach the head only if a report, a trace or a record is wanted. They go soon after they
 * happen, since an agent is killed with its step.
 */

/* For each moment, only the first call counts. `when_us` is of clock_us(), or 0 for now. */
void report_mark(struct agent *agent, enum moment moment, uint64_t when_us);
void report_client(struct agent *agent, struct client_kind kind);
/* `peer` is this node if a backend will not start here. */
void report_fallback(struct agent *agent, dconn_node peer);
/* Sends the marks, the clients and the connections now. Main thread. */
void report_timings(struct agent *agent);
/* The mesh is open, so its connections can be counted. Main thread. */
void report_on_mesh(struct agent *agent, struct dconn *dc);

#endif
