/*
 * The monitor's part in rpc/handover.h. The file is the job's user's to write, so it is passed on
 * unread, one piece at a time. The monitor's thread.
 */
#ifndef DCONN_MONITOR_HANDOVER_H
#define DCONN_MONITOR_HANDOVER_H

#include "job/local.h"
#include "rpc/rpc.h"

/* Part of its owner, who sets the first two fields. */
struct handover {
	int fd;
	struct handover_place place; /* from the agent's latest note; all 0 if there was none */

	struct rpc *rpc;
	struct writer exits; /* until the messages have gone */
};

/*
 * Once, when the agent has ended. Takes the facts of the node's last exits, and sends them too. It
 * has a request open until it is done.
 */
void handover_start(struct handover *handover, struct rpc *rpc, struct writer *exits);

#endif
