/*
 * The watch over all nodes, for ranks that wait where no agent sees it, as inside MPI.
 *
 * The nodes that still run form a ring, in which each watches the next. So a node has one watcher
 * and watches one, however large the step is. When a node finishes or is lost, one message closes
 * the ring. The detector finds the nodes that die together with their watchers.
 */
#ifndef DCONN_ERRMGR_RING_H
#define DCONN_ERRMGR_RING_H

#include "errmgr/state.h"

/* Forms, mends or dissolves the ring, as the plan and the evidence ask. */
void ring_review(struct errmgr *errmgr);
/* The node that this one watches, as of the last review. NO_NODE if it is not in the ring. */
dconn_node ring_next(const struct errmgr *errmgr, dconn_node node);

#endif
