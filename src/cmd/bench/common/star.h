/*
 * The benchmark's own sideband, a star with rank 0 as its hub. Rank 0 publishes a port and a secret
 * by PMIx, and each rank keeps a TCP connection to it. Nothing that is measured goes this way,
 * unless it is relayed.
 */
#ifndef DCONN_CMD_BENCH_COMMON_STAR_H
#define DCONN_CMD_BENCH_COMMON_STAR_H

#include "util/wire.h"

/* Runs on the star's thread. */
typedef void star_message_fn(struct reader *message);

/* Every rank calls these two. When star_open() returns, all ranks are connected. */
void star_open(star_message_fn *deliver);
void star_close(void);

const uint8_t *star_secret(void);
/* The loop of the star's thread. */
struct event_base *star_events(void);
/* Sends what was written, and frees the writer. Any thread. */
void star_send(uint32_t rank, struct writer *message);

#endif
