/* One read or write, from its start to its status: natively if it can be, else by messages. */
#ifndef DCONN_LIB_RMA_ACCESS_H
#define DCONN_LIB_RMA_ACCESS_H

#include "lib/rma/state.h"

struct access {
	TAILQ_ENTRY(access) under_way;
	struct transfer *transfer; /* its owner */
	void (*on_ended)(struct access *access);
	enum mode mode;
	bool background;
	struct place place;
	size_t size;
	/*
	 * A reference. For a write, the data from trailer_blob_create(), until it is sent. For a
	 * read, the result, once it has ended.
	 */
	struct dconn_blob *data;
	uint64_t ticket;
	dconn_status status;
};

/* If and only if it returns DCONN_OK, `on_ended` is called, perhaps at once. */
dconn_status access_start(struct memory *memory, struct access *access);

/* Progress thread. */
void access_on_result(struct remote *remote, const struct trailer *result,
		      struct dconn_blob *message, size_t data_size);
/* False if no access has this ticket. */
bool access_on_native_end(struct remote *remote, uint64_t ticket, bool done);
/* CHANNEL_MEMORY unless all native accesses are background. False if none is under way. */
bool accesses_native_channel(const struct remote *remote, enum channel *channel);
void accesses_on_link_lost(struct remote *remote);
void accesses_fail(struct remote *remote, dconn_status status);

#endif
