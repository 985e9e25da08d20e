/*
 * The fences and fetches that ranks here are blocked in. One that lasts is reported to the head,
 * which knows whether it can ever end, and the nodes that it waits for are watched. One that is
 * quick costs no message and wakes no thread. Any thread.
 */
#ifndef DCONN_AGENT_CORE_WAITS_H
#define DCONN_AGENT_CORE_WAITS_H

#include <sys/queue.h>

#include <dconn/dconn.h>

#include "job/rank_set.h"
#include "rpc/sideband.h"

/* Part of its owner, who sets `name`, less the id, `ranks`, and one of the two that follow. */
struct wait {
	struct wait_name name;
	const struct rank_set *ranks;         /* that it needs */
	const dconn_node *node;               /* of a fetch from another node */
	_Atomic(struct dconn_group *) *group; /* of a fence; it may be set later */
	TAILQ_ENTRY(wait) by_age;
	uint64_t since_us;
	bool reported;
};

void wait_begin(struct wait *wait);
/* Says that only a decision of the head's can end it now. */
void wait_break(struct wait *wait);
void wait_end(struct wait *wait);

#endif
