/* The words of the head's verdicts. */
#ifndef DCONN_HEAD_BLAME_H
#define DCONN_HEAD_BLAME_H

#include "job/ending.h"
#include "job/layout.h"
#include "rpc/sideband.h"

struct ending blame_rank(const struct layout *layout, const struct rank_exit *exit,
			 enum protocol protocol);
struct ending blame_link(const struct layout *layout, dconn_node from, dconn_node to,
			 const char *why);
struct ending blame_departure(const struct layout *layout, dconn_node node);
/* For a fence that is broken on `node`, with no rank or link to blame. */
struct ending blame_fence(const struct layout *layout, dconn_node node);
struct ending blame_silence(const struct layout *layout, dconn_node node, uint32_t seconds);

#endif
