/*
 * What one libfabric message holds:
 *
 *   kind (1)  from (8)  number (8)  seen (8), and then
 *
 *   FRAME    header, payload
 *   OFFER    header, size (4), address (8), key (8): the payload waits there to be read
 *   QUERY    nothing: it asks for an answer
 *   ANSWER   asked (8), taken (8)
 *
 * Frames and offers are numbered. The upper half of a number counts the sender's dials, and the
 * lower half its packets since the last. See audit.c for their use.
 */
#ifndef DCONN_OFI_PACKET_H
#define DCONN_OFI_PACKET_H

#include "fabric/fabric.h"
#include "util/wire.h"

/* As much as ofi_rxm sends in one piece. */
#define PACKET_MAX_SIZE 16384
#define PACKET_PREFIX_SIZE 25
#define PACKET_MAX_PAYLOAD (PACKET_MAX_SIZE - PACKET_PREFIX_SIZE - DCONN_HEADER_SIZE)

enum packet_kind {
	PACKET_FRAME,
	PACKET_OFFER,
	PACKET_QUERY,
	PACKET_ANSWER,
};

struct packet {
	enum packet_kind kind;
	uint64_t from;   /* the id in the sender's address */
	uint64_t number; /* of this frame or offer; in a query or an answer, of the next one */
	uint64_t seen;   /* the number that we expect from you next */

	const uint8_t *header;
	struct bytes payload; /* of an offer, only the size */
	struct place place;

	uint64_t asked; /* the number in your latest query */
	uint64_t taken; /* we have finished with your offers below this number */
};

/* The first number of the dial to which `number` belongs. */
static inline uint64_t packet_first_of_dial(uint64_t number)
{
	return number & ~(uint64_t)UINT32_MAX;
}

/* Returns its size. */
size_t packet_encode(const struct packet *packet, uint8_t bytes[PACKET_MAX_SIZE]);
/* The result points into the input. */
bool packet_decode(struct bytes bytes, struct packet *packet);

#endif
