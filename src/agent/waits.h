/*
 * The fences and fetches that ranks here are blocked in. One that lasts is reported to the head,
 * which knows whether it can ever end. One that is quick costs no message and wakes no thread.
 * Any thread.
 */
#ifndef DCONN_AGENT_WAITS_H
#define DCONN_AGENT_WAITS_H

#include <sys/queue.h>

#include "step/rank_set.h"
#include "step/sideband.h"

/* Part of its owner, who sets `name`, less the id, and `ranks`. */
struct wait {
	struct wait_name name;
	const struct rank_set *ranks; /* that it needs */
	TAILQ_ENTRY(wait) by_age;
	uint64_t since_us;
	bool reported;
};

void wait_begin(struct wait *wait);
void wait_end(struct wait *wait);

#endif
