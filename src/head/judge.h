/*
 * Decides, from what the nodes report, whether a step can no longer finish. It does no I/O and
 * keeps no time. A step is never ended over a rank or a node that nothing waits for.
 *
 * Agents report the fences and fetches that have waited a while, but two kinds of waiting are
 * hidden from them. Ranks wait for each other inside MPI, so one that ends between PMIx_Init and
 * PMIx_Finalize is taken to be awaited by every active rank. And libpmix keeps a fence to itself
 * until all of a node's ranks are in, so one that never calls PMIx_Init is taken to be awaited by
 * the active ranks of its own node.
 */
#ifndef DCONN_HEAD_JUDGE_H
#define DCONN_HEAD_JUDGE_H

#include "job/ending.h"
#include "job/layout.h"
#include "job/rank_set.h"
#include "rpc/sideband.h"

struct judge;

enum verdict {
	VERDICT_GO_ON,
	VERDICT_END,
	VERDICT_END_UNLESS_NEWS, /* a kill by the launcher, or the true cause, seems to be on the
				    way */
	VERDICT_NODE_LEFT, /* a node's agent has vanished, though its exits may be on the way */
	VERDICT_END_AFTER_GRACE, /* the ranks were told to end, and may be writing a checkpoint */
};

/* The layout outlasts the judge. NULL if out of memory. */
struct judge *judge_create(const struct layout *layout);
/* Accepts NULL. */
void judge_destroy(struct judge *judge);

/* Evidence. Those that return a bool return false if out of memory. */
void judge_on_progress(struct judge *judge, dconn_node node, struct progress progress);
void judge_on_exit(struct judge *judge, struct rank_exit exit);
/* The node's agent is no longer connected. */
void judge_on_left(struct judge *judge, dconn_node node);
/* Takes the set. */
bool judge_on_wait(struct judge *judge, dconn_node node, struct wait_name name,
		   struct rank_set ranks, uint64_t now_ms);
void judge_on_wait_over(struct judge *judge, dconn_node node, uint32_t id);
bool judge_on_fences_done(struct judge *judge, struct fence_group group, uint64_t count);
bool judge_on_unreachable(struct judge *judge, dconn_node from, dconn_node to, const char *why);

/* For a step that goes on. What is excused is no longer a reason to end it. */
void judge_excuse_node(struct judge *judge, dconn_node node);
/* Whether there is a rank that the step would be ended over, at once or after a grace. */
bool judge_has_excusable(const struct judge *judge);
/* Excuses one such rank, and gives that ending. False if there is none. */
bool judge_excuse_rank(struct judge *judge, uint32_t *rank, struct ending *ending);
/* The node of a VERDICT_NODE_LEFT. */
dconn_node judge_node_that_left(const struct judge *judge);

/* Whether all of the node's ranks have. */
bool judge_has_ended(const struct judge *judge, dconn_node node);
bool judge_rank_has_ended(const struct judge *judge, uint32_t rank);
/* A rank has ended once it is lost. Its task may run on until this holds. */
bool judge_task_has_exited(const struct judge *judge, uint32_t rank);
/* Of the ranks that have ended so far, as a shell would give it. */
int judge_highest_exit_code(const struct judge *judge);
/* Summed over the nodes. */
struct progress judge_total_progress(const struct judge *judge);
/* As things stand. Fills `ending` unless the step may go on. */
enum verdict judge_verdict(const struct judge *judge, struct ending *ending);
/* Forgets, and returns, one fetch from a finished rank whose node has ended. False if none is. */
bool judge_take_futile_fetch(struct judge *judge, dconn_node *node, uint32_t *id);
/* When the oldest wait was reported; false if there is none. */
bool judge_oldest_wait(const struct judge *judge, uint64_t *since_ms);
/* Names the nodes whose ranks have not all started, and that the oldest wait needs. */
bool judge_name_laggards(const struct judge *judge, char *names, size_t size);
/* What the ranks speak, as far as is known. */
enum protocol judge_protocol(const struct judge *judge);

#endif
