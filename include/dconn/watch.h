/*
 * Liveness by counters. A node advances a counter in registered memory while someone watches it,
 * and watchers read that counter once a round. The watched node's program takes no part, and a node
 * that nobody watches does nothing at all.
 *
 * A watch connects as it needs to, and again whenever a link is lost. Its traffic never makes a
 * node unreachable, and dconn_flush() does not wait for it.
 *
 * The rules on threads are those of dconn.h.
 */
#ifndef DCONN_WATCH_H
#define DCONN_WATCH_H

#include <dconn/dconn.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DCONN_MAX_WATCHED 32

struct dconn_watch;

/*
 * After each round, for each node that is watched: for how long its counter has stood still, or has
 * never been read. That is counted in rounds, so a pause of our own, however long, adds one round.
 * A node is first named once it has been watched for a whole round.
 * A node that dconn_peer_gone() has named is left out.
 */
typedef void dconn_silence_fn(void *context, dconn_node node, unsigned silent_ms);

/* `round_ms` is from 1 to 60,000. The watch starts with no nodes. */
dconn_status dconn_watch_create(struct dconn *dc, unsigned round_ms, dconn_silence_fn *on_round,
				void *context, struct dconn_watch **watch);
/*
 * Replaces the nodes, in any order; never the caller's own. Those that stay keep their count. With
 * none, the rounds stop. DCONN_EINVAL for more than DCONN_MAX_WATCHED.
 */
dconn_status dconn_watch_set(struct dconn_watch *watch, const dconn_node *nodes, uint32_t count);
/*
 * No callback follows its return: it waits for one that is running on another thread. Accepts NULL.
 * dconn_close() frees the watches that remain.
 */
void dconn_watch_destroy(struct dconn_watch *watch);

#ifdef __cplusplus
}
#endif

#endif
