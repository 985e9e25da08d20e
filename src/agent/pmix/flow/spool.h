/*
 * The requests for events that wait for room in the window, in order. A rank that waits for its
 * call's answer has one here. But PMIx_Notify_event need not wait, and if the agent did not read
 * on, the rank's other calls would be stuck behind its events: PMIx_Finalize would give up, and the
 * rank would seem to have crashed. So they go to a file with no name in the scratch directory. Only
 * when that is full too does the agent stop reading from the rank, until the spool is empty.
 *
 * libpmix's thread.
 */
#ifndef DCONN_AGENT_PMIX_FLOW_SPOOL_H
#define DCONN_AGENT_PMIX_FLOW_SPOOL_H

#include <sys/queue.h>

#include "agent/pmix/compat/connection.h"

struct spooled {
	STAILQ_ENTRY(spooled) in_order;
	struct caller caller;
	size_t size;
	uint8_t body[];
};

/* Copies the body. */
void spool_add(const struct caller *caller, struct bytes body);
/* The oldest, which the caller frees. The spool must not be empty. */
struct spooled *spool_take(void);
size_t spool_count(void);
uint64_t spool_size(void); /* in bytes */

#endif
