/*
 * Remote memory on the wire. A handle:
 *
 *   version (1)  zero (3)  owner (4)  region (16)  zero (8)
 *
 * A message is its data, then a trailer:
 *
 *   kind (1)  mode (1)  refused (1)  background (1)  status (1)  region (16)  ticket (8)
 *   offset (8)  number (8)
 *
 * The trailer comes last so that one blob can serve, uncopied, as a native write or as a message.
 */
#ifndef DCONN_LIB_RMA_TRAILER_H
#define DCONN_LIB_RMA_TRAILER_H

#include <dconn/backend.h>
#include <dconn/memory.h>

/* Random, so that it cannot be guessed and never names a later region. */
struct region_id {
	uint8_t bytes[16];
};

/* A place in the memory of any node. */
struct place {
	dconn_node owner;
	struct region_id region;
	uint64_t offset;
};

enum mode {
	MODE_READ,
	MODE_WRITE,
	MODES,
};

enum rma_kind {
	RMA_ACCESS, /* number: the size. A write has data */
	RMA_RESULT, /* of the access with this ticket. A read that succeeded has data */
	RMA_RAISE,  /* number: a counter's new value. It has no result */
	RMA_KEY,    /* data: the key. number: the region's size. ticket: the link's serial */
	RMA_FORGET, /* the key for this mode has been withdrawn */
	RMA_KINDS,
};

struct trailer {
	enum rma_kind kind;
	enum mode mode;
	bool refused;    /* it repeats a native access that failed */
	bool background; /* the access is background traffic, and so is its result */
	dconn_status status;
	struct region_id region;
	uint64_t ticket, offset, number;
};

/* For tsearch() trees of structs that begin with a region's id. */
int region_id_compare(const void *a, const void *b);

struct dconn_handle handle_encode(dconn_node owner, const struct region_id *region);
/* Gives the start of the region. False if it is malformed, or its owner is not below `nodes`. */
bool handle_decode(const struct dconn_handle *handle, uint32_t nodes, struct place *place);
bool handle_is_of(const struct dconn_handle *handle, dconn_node owner);

/* A blob of `size` bytes, with room for a trailer. Copies `data` unless that is NULL. */
struct dconn_blob *trailer_blob_create(const void *data, size_t size);
/* Turns such a blob, which nobody else holds yet, into a message. */
void trailer_append(struct dconn_blob *blob, const struct trailer *trailer);
/* False if it is malformed. The message begins with *data_size bytes of data. */
bool trailer_decode(const struct dconn_blob *message, struct trailer *trailer, size_t *data_size);

#endif
