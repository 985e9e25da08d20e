/*
 * Rank 0's part of the sideband: it admits each rank that proves that it holds the secret, and
 * passes messages between them.
 *
 *   HELLO     rank (4), proof      WELCOME  proof      MESSAGE  rank to pass it to (4), the rest
 */
#ifndef DCONN_CMD_BENCH_COMMON_HUB_H
#define DCONN_CMD_BENCH_COMMON_HUB_H

#include <dconn/dconn.h>

#include "rpc/transport.h"

/* Far above the largest sideband message of libdconn. */
#define MAX_MESSAGE (UINT32_C(1) << 20)

struct hub_proof {
	uint8_t bytes[16];
};

/* What a HELLO or a WELCOME must carry. It does not reveal the secret. */
struct hub_proof hub_proof_for(const uint8_t secret[DCONN_SECRET_SIZE], enum rpc_frame type,
			       uint32_t rank);
/* Reads the proof that ends a message. */
bool hub_proof_holds(struct reader *body, struct hub_proof expected);

/* While the loop is not running. `secret` outlives the hub. Returns the port. */
uint16_t hub_open(struct event_base *events, const uint8_t secret[DCONN_SECRET_SIZE]);
void hub_close(void);

#endif
