/*
 * What travels on a link's queue pair. A packet is one send, and begins with:
 *
 *   kind (1)  credits (1)  pulled (1)  zero (1)
 *
 * `credits` lets the other end send that many more packets of a frame. `pulled` says that so many
 * more of its offers have been read. A frame is a FRAME, and then BYTES and OFFERs until its
 * payload is complete.
 */
#ifndef DCONN_VERBS_PACKET_H
#define DCONN_VERBS_PACKET_H

#include <dconn/backend.h>

#include "util/wire.h"

enum packet_kind {
	PACKET_FRAME,   /* the payload's size (4), the header, and the payload's first bytes */
	PACKET_BYTES,   /* the next bytes */
	PACKET_OFFER,   /* the size (4) and the place of the next bytes, for an RDMA read */
	PACKET_COUNTS,  /* nothing more. Like the next, it needs no credit */
	PACKET_GOODBYE, /* nothing more */
};

enum {
	AT_KIND,
	AT_CREDITS,
	AT_PULLED,
	AT_ZERO,
	PACKET_PREFIX
};

#define PLACE_SIZE 12
#define FRAME_PREFIX (sizeof(uint32_t) + DCONN_HEADER_SIZE)
#define OFFER_SIZE (sizeof(uint32_t) + PLACE_SIZE)

#define PACKET_SIZE 4096
/* The largest offer. */
#define CHUNK_SIZE ((size_t)128 << 10)
/* For each direction of a link: packets and offers that the receiver has not yet answered. */
#define MOST_CREDITS 32
#define MOST_OFFERS 4

/* Registered memory, as a peer names it. */
struct place {
	uint64_t address;
	uint32_t key;
};

static inline void store_place(uint8_t *at, struct place place)
{
	store_u64(at, place.address);
	store_u32(at + sizeof(place.address), place.key);
}

static inline struct place load_place(const uint8_t *at)
{
	return (struct place){ load_u64(at), load_u32(at + sizeof(uint64_t)) };
}

#endif
