/*
 * The names that a family of steps has published, and copies of other families'. A caller finds a
 * name if each is within the other's range, and prefers its own family's. Families may each have a
 * name with the same key. It does no I/O and keeps no time. One thread.
 *
 * The names of Open MPI's ports (open_mpi_port.h) have more rules. Any number of clients may
 * publish a connect, and each finds the accept only once the server has read its connect. Both
 * names end with their publisher, or when it publishes them again.
 */
#ifndef DCONN_HEAD_NAMES_NAME_STORE_H
#define DCONN_HEAD_NAMES_NAME_STORE_H

#include <sys/queue.h>

#include "rpc/message.h"
#include "rpc/name_call.h"

/* What a name is charged beyond its texts and its value. */
#define NAME_OVERHEAD 256

#define OWN_NAME 0

/* A name whose range reaches other steps. It owns nothing. */
struct shared_name {
	uint32_t owner; /* OWN_NAME, or what the caller calls the family that it is a copy from */
	uint64_t id;    /* from that family */
	struct name_call call; /* its publisher, range and life */
	struct name_item item;
};

/* Starts as { 0 }. */
struct name_store {
	/* An own name is added or dropped, or a lookup has used up a copy. May be NULL. */
	void (*on_change)(struct name_store *store, const struct shared_name *name, bool is_added);

	void *by_key; /* for tsearch() */
	LIST_HEAD(, name) newest_first;
	size_t size, copies_size; /* each at most MAX_PUBLISHED */
	uint64_t last_id;
};

/* Copies all of the call's items, or none. */
enum rpc_status name_store_publish(struct name_store *store, const struct name_call *call);
/* How many of the call's keys it would find. */
uint32_t name_store_count(const struct name_store *store, const struct name_call *call);
/* Writes those that it finds. Names that last until they are read are then gone. */
enum rpc_status name_store_lookup(struct name_store *store, const struct name_call *call,
				  struct writer *answer);
/* Only the caller's own names, within the call's range. Keys that find none are RPC_NOT_FOUND. */
enum rpc_status name_store_unpublish(struct name_store *store, const struct name_call *call);
/* These two drop what was to last no longer. */
void name_store_end_process(struct name_store *store, const struct name_party *process);
void name_store_end_step(struct name_store *store, uint32_t step);
void name_store_clear(struct name_store *store);

/* Visits the own names that other families may have. */
void name_store_each_shared(const struct name_store *store,
			    void (*visit)(const struct shared_name *name, void *context),
			    void *context);
/* It replaces an earlier copy of the same name. False if there is no room. */
bool name_store_add_copy(struct name_store *store, const struct shared_name *name);
/* Harmless if it is gone. */
void name_store_drop_shared(struct name_store *store, uint32_t owner, uint64_t id, const char *key);

static inline bool name_range_is_shared(enum name_range range)
{
	return range == NAME_RANGE_HOST || range == NAME_RANGE_JOB;
}

bool name_party_equal(const struct name_party *a, const struct name_party *b);

#endif
