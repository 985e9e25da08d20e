/*
 * Bounds the rate at which a step writes to the node's log, which the job's user could otherwise
 * fill. Each level has a token bucket of its own, so that debug lines never crowd out an error.
 * The caller serializes the calls.
 */
#ifndef DCONN_MONITOR_LOG_LOG_LIMIT_H
#define DCONN_MONITOR_LOG_LOG_LIMIT_H

#include <stdint.h>

#include "config/limits.h"
#include "util/log.h"

#define LOG_LIMIT_BURST 500
/* Starts as { .sink = ... }. */
struct log_limit {
	log_sink_fn *sink;
	struct log_bucket {
		uint64_t full_ms; /* when it will have all of its tokens again */
		uint64_t dropped; /* lines, since the last report */
	} buckets[VERBOSITY_DEBUG + 1];
};

/* Gives the line to the sink, after a count of those dropped before it, or drops it. */
void log_limit_write(struct log_limit *limit, enum verbosity level, const char *text,
		     uint64_t now_ms);
/* At the end: reports the dropped lines that have yet to be. */
void log_limit_flush(struct log_limit *limit);

#endif
