/*
 * Whether, on the evidence, a step can no longer finish. It is never ended over a rank or a node
 * that nothing waits for.
 *
 * Agents report the calls that have waited a while, but two kinds of waiting are hidden from the
 * head. Ranks wait for each other inside MPI, so one that ends between PMIx_Init and PMIx_Finalize
 * is taken to be awaited by every active rank. And a fence is reported only once all of a node's
 * ranks are in, so one that never calls PMIx_Init is taken to be awaited by the active ranks of its
 * own node.
 */
#ifndef DCONN_ERRMGR_POLICY_H
#define DCONN_ERRMGR_POLICY_H

#include "errmgr/evidence.h"

enum verdict_kind {
	VERDICT_NONE,
	VERDICT_END,
	VERDICT_LOSE_RANK, /* only in a step that goes on */
	VERDICT_LOSE_NODE, /* which ends any other step */
};

struct verdict {
	enum verdict_kind kind;
	uint32_t id; /* of what is lost */
	/* News comes in any order, so a verdict counts once it has stood this long. */
	unsigned hold_ms;
	struct ending ending;
};

struct verdict policy_verdict(const struct evidence *evidence, bool goes_on);
/*
 * A finished rank's exit may overtake the news that a fence has ended, on its node or on the one
 * that waited. So the wait counts only once both have been heard since. This is one that has not,
 * or NO_NODE.
 */
dconn_node policy_witness(const struct evidence *evidence, const struct known_wait *wait);
/* Whether it is a get from a rank that has finished, and whose data has gone with its node. */
bool policy_is_futile(const struct evidence *evidence, const struct known_wait *wait);

#endif
