/*
 * A node's endpoint data: a random id, its provider, and its endpoint's name in that provider's
 * format. Packets carry their sender's id, since libfabric does not tell who sent one.
 */
#ifndef DCONN_OFI_ADDRESS_H
#define DCONN_OFI_ADDRESS_H

#include "fabric.h"
#include "util/wire.h"

#define ADDRESS_NAME_SIZE 256

struct address {
	uint64_t id;
	size_t name_size;
	_Alignas(uint64_t) uint8_t name[ADDRESS_NAME_SIZE];
};

/* Makes our own address, and encodes it into `writer` for peers. */
bool address_create(struct address *own, const struct fabric *fabric, struct writer *writer,
		    struct dconn_error *error);
/* Reads a peer's. False if it is malformed, or of another provider or format than `own`. */
bool address_read(struct address *address, struct bytes bytes, const struct address *own,
		  const struct fabric *fabric, struct dconn_error *error);

#endif
