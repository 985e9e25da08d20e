/*
 * The failure detector. A node is lost only if another node waits for it, and it answers neither
 * that node nor our ping. We act only as a report arrives, so a step that is suspended as a whole
 * is left alone. A node that waits across steps has no link of its own, so there our ping must go
 * unanswered for the whole limit. The same holds for a node whose watcher in the ring is silent
 * too.
 */
#ifndef DCONN_ERRMGR_DETECTOR_H
#define DCONN_ERRMGR_DETECTOR_H

#include "errmgr/state.h"

/*
 * From now on the node's silence counts. Until its agent is ready, it may be too busy to answer.
 * But one whose connection breaks before that may never say that it is ready.
 */
void detector_start_counting(struct errmgr *errmgr, dconn_node node);
/* For a node whose silence does not count yet. */
void detector_on_removed(struct errmgr *errmgr, dconn_node node);
void detector_on_silence(struct errmgr *errmgr, const struct fact *report);
void detector_on_awaited(struct errmgr *errmgr, const struct fact *report);
/*
 * A watcher whose node is lost needs some rounds to report the next one. This goes on with a silent
 * stretch of the ring meanwhile. Returns whether it must be called again soon.
 */
bool detector_review(struct errmgr *errmgr);
/* Pings the node, unless it is NO_NODE, or has yet to answer. */
void detector_ask(struct errmgr *errmgr, dconn_node node);
void detector_on_alive(struct errmgr *errmgr, dconn_node node);

#endif
