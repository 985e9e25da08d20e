/*
 * Bounds the events that this node has sent and that some rank has yet to be given. Events are
 * notifications, and get no reply. So once half of the window is used, the agent sends a request
 * after them, TOPIC_DRAIN, which takes the same way to every agent in reach. Its reply says that
 * the earlier events have left all queues. A step with few events never sends one.
 *
 * libpmix's thread.
 */
#ifndef DCONN_AGENT_PMIX_FLOW_WINDOW_H
#define DCONN_AGENT_PMIX_FLOW_WINDOW_H

#include <pmix_common.h>

/* Each includes those before it. */
enum reach {
	REACH_NODE,
	REACH_STEP,
	REACH_FAMILY,
};

/* After each reply. With an error the head is out of reach, and the window is as full as before. */
typedef void window_reply_fn(pmix_status_t status);

/* Counts an event that has just been sent. */
void window_add(size_t size, enum reach reach, window_reply_fn *on_reply);

bool window_has_room(void);
/*
 * Says that a rank waits for room. Until the next reply that is a wait of core/waits.h, so a node
 * that has died is noticed.
 */
void window_await(void);

#endif
