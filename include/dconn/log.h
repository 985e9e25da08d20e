/*
 * A leader among a few candidates, and a bounded log that it replicates to them.
 *
 * The lowest candidate that is alive and sees a majority leads. It asks each follower for write
 * access, and granting that revokes the previous leader's, so a deposed leader's writes fail at the
 * follower. An entry is committed once a majority holds it, and a new leader first recovers what
 * may have been committed. The log is in memory: a candidate that has closed never takes part
 * again.
 *
 * The traffic of a log never makes a node unreachable, and dconn_flush() does not wait for it.
 *
 * The rules on threads are those of dconn.h.
 */
#ifndef DCONN_LOG_H
#define DCONN_LOG_H

#include <dconn/dconn.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DCONN_MAX_CANDIDATES 9
#define DCONN_MAX_ENTRY 1024
#define DCONN_MAX_CAPACITY (UINT32_C(1) << 20)
#define DCONN_NO_LEADER UINT32_MAX

struct dconn_log;

/*
 * The leader has changed, as this node sees it, perhaps to DCONN_NO_LEADER. It names this node only
 * once appends are taken, and after `on_commit` has had all that earlier leaders committed.
 */
typedef void dconn_leader_fn(void *context, dconn_node leader);
/* Each candidate gets the same entries, once, in order from index 0. `data` lasts for the call. */
typedef void dconn_commit_fn(void *context, uint64_t index, const void *data, size_t size);

/*
 * Each candidate creates the log with the same name, any bytes, the same `candidates`, which is
 * ascending and includes the caller, and the same `capacity` in entries. It starts out stopped, and
 * no message is sent. Either callback may be NULL. DCONN_EBUSY if this log exists here already. A
 * log that is made again is a new one, shared with those who have made it as often.
 */
dconn_status dconn_log_create(struct dconn *dc, const void *name, size_t name_size,
			      const dconn_node *candidates, uint32_t count, uint32_t capacity,
			      dconn_leader_fn *on_leader, dconn_commit_fn *on_commit, void *context,
			      struct dconn_log **log);
/* Stops it first. Accepts NULL. dconn_close() frees the logs that remain. */
void dconn_log_destroy(struct dconn_log *log);

/*
 * These two return once they have taken effect here, and wait for no peer. A stopped candidate
 * keeps its entries, but neither leads nor follows, makes no callback, and wakes no thread. A stop
 * waits for a callback that is running on another thread, and then ends the pending appends on its
 * own. Either call may be repeated.
 *
 * `round_ms` is from 1 to 60,000. A candidate counts as dead after four rounds of silence, or at
 * once if its connection is reset.
 */
dconn_status dconn_log_start(struct dconn_log *log, unsigned round_ms);
dconn_status dconn_log_stop(struct dconn_log *log);

/* What `on_leader` said last; DCONN_NO_LEADER before that, and from a stop on. */
dconn_node dconn_log_leader(struct dconn_log *log);

/*
 * Copies the entry. DCONN_ETOOBIG above DCONN_MAX_ENTRY, DCONN_ELOGFULL and DCONN_ENOTLEADER leave
 * the log unchanged. Otherwise `done`, which may be NULL, gets DCONN_OK once the entry is
 * committed. With DCONN_EDEPOSED or DCONN_ECANCELED it may yet be committed, or never: `on_commit`
 * tells.
 */
dconn_status dconn_log_append(struct dconn_log *log, const void *data, size_t size,
			      dconn_done_fn *done, void *context);

#ifdef __cplusplus
}
#endif

#endif
