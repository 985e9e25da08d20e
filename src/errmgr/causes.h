/* The words of each verdict, for the user. */
#ifndef DCONN_ERRMGR_CAUSES_H
#define DCONN_ERRMGR_CAUSES_H

#include "job/ending.h"
#include "job/layout.h"
#include "job/rank_state.h"

struct ending cause_rank(const struct layout *layout, const struct rank_exit *exit,
			 enum protocol protocol);
struct ending cause_link(const struct layout *layout, dconn_node from, dconn_node to,
			 const char *why);
struct ending cause_closed(const struct layout *layout, dconn_node node);
struct ending cause_removed(const struct layout *layout, dconn_node node);
/* For a fence that is broken on `node`, with no rank or link to blame. */
struct ending cause_fence(const struct layout *layout, dconn_node node);
struct ending cause_silence(const struct layout *layout, dconn_node node, uint32_t seconds);
/* Adds to the advice, for a loss that ends a step whose ranks listen for losses. */
void advise_no_kill(struct ending *ending);

#endif
