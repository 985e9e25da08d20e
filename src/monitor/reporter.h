/*
 * A monitor's session with the head. It is connected only while there is news, or while
 * the recorder waits for some. The monitor's thread.
 *
 * If the head does not take a fault, the reporter ends the step itself. Where nodes are cut off
 * from the head before they have met, all may be in that position, and no election is possible. So
 * each waits a little longer than the one before it, and the first one's kill stops the rest.
 */
#ifndef DCONN_MONITOR_REPORTER_H
#define DCONN_MONITOR_REPORTER_H

#include "errmgr/runner.h"
#include "monitor/handover.h"
#include "monitor/plan.h"
#include "rpc/client.h"
#include "rpc/rpc.h"

/* Part of its owner, who may set the first two fields. */
struct reporter {
	bool is_known; /* the head has accepted this node's credential, so none is needed */
	void (*on_fault_settled)(struct reporter *reporter);

	const struct monitor_plan *plan;
	struct auth auth;         /* the job's, with the latest credential */
	struct writer credential; /* that one, unless it is the job's */
	struct rpc rpc;
	struct client client;
	const struct rpc_transport *transport;
	struct event *idle, *turn;
	struct handover handover;

	struct ending fault; /* the first; its status is 0 until then */
	bool is_fault_open, is_decided;
	bool is_acting_alone; /* so the head must not hear of the fault, or the user would twice */
	struct runner errors;
};

void reporter_open(struct reporter *reporter, const struct monitor_plan *plan,
		   struct event_base *events, const struct rpc_transport *transport);
/* Takes facts that were written. They are sent again until the head has them. */
void reporter_send(struct reporter *reporter, struct writer *facts);
void reporter_on_handover(struct reporter *reporter, const struct handover_place *place);
/* As reporter_send(), for the node's last exits. What the agent has left goes with them. */
void reporter_finish(struct reporter *reporter, int handover_fd, struct writer *exits);
/* How long the monitor stays for that, at most. */
unsigned reporter_limit_ms(const struct reporter *reporter);
/* Only the first counts. `is_decided`: by the agents' leader, who has waited for the head. */
void reporter_fault(struct reporter *reporter, const struct ending *ending, bool is_decided);
/* The node's credential, renewed if it is old. It lasts until the next call. May block a moment. */
struct bytes reporter_credential(struct reporter *reporter);
/*
 * Before closing. A refused dial means that srun has exited, or that the network has broken. The
 * launcher keeps a monitor until its own last message has gone, so a break may have just ended.
 */
void reporter_retry_if_refused(struct reporter *reporter);
/* Whether a fault is open, or the head has yet to take some news and still may. */
bool reporter_is_busy(const struct reporter *reporter);
void reporter_close(struct reporter *reporter);

#endif
