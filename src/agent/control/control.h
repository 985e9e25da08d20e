/* Puts an agent together, and joins its parts where one event concerns several. */
#ifndef DCONN_AGENT_CONTROL_CONTROL_H
#define DCONN_AGENT_CONTROL_CONTROL_H

#include "agent/core/mesh.h"
#include "agent/core/takeover.h"
#include "agent/core/waits.h"
#include "agent/data/dmodex.h"

/* The caller has set the host, the job, the settings and the loop. Nothing is sent yet. */
void control_init(struct agent *agent);

/* Any thread. The first returns whether no local rank is active any more. */
bool control_on_finalize(struct agent *agent, uint32_t rank);
void control_on_connection_lost(struct agent *agent, uint32_t rank);
/*
 * Any thread. For the last rank to finalize, which must be held since the agent may die with it.
 * Calls `done` on the main thread, within about LIMIT_FINALIZE_MS, once that would lose nothing.
 */
void control_flush(struct agent *agent, void (*done)(void *context), void *context);
/* The first: main thread. The second is for the last task: in `done`, the agent must exit. */
void control_on_task_ended(struct agent *agent, struct rank_exit exit);
void control_leave(struct agent *agent, void (*done)(void *context), void *context);

/* The first rows of every agent's table of services. */
/* clang-format off */
#define CONTROL_SERVICES \
	{ TOPIC_DMODEX, dmodex_serve, dmodex_cancel, .any_thread = true }, \
	{ TOPIC_FAIL_WAIT, .serve = dmodex_on_fail_wait }, \
	{ TOPIC_SIDEBAND, .serve = mesh_on_sideband }, \
	{ TOPIC_NODE_GONE, .serve = control_on_node_gone }, \
	{ TOPIC_TO_LEADER, .serve = takeover_on_report }, \
	{ TOPIC_FROM_LEADER, .serve = takeover_on_order }, \
	{ TOPIC_PING, .serve = control_on_ping }, \
	{ TOPIC_WATCH, .serve = waits_on_watch }, \
	{ TOPIC_LOSS, .serve = control_on_loss }, \
	{ TOPIC_ENDING, .serve = control_on_ending }, \
	{ TOPIC_KILL, .serve = control_on_kill }
/* clang-format on */

agent_service_fn control_on_node_gone, control_on_ping, control_on_loss, control_on_ending,
	control_on_kill;

#endif
