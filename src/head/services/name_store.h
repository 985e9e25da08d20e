/*
 * The names that a family of steps has published. A caller finds a name if each is within the
 * other's range. It does no I/O and keeps no time. One thread.
 */
#ifndef DCONN_HEAD_SERVICES_NAME_STORE_H
#define DCONN_HEAD_SERVICES_NAME_STORE_H

#include <sys/queue.h>

#include "rpc/message.h"
#include "rpc/name_call.h"

/* What a name is charged beyond its texts and its value. */
#define NAME_OVERHEAD 256

/* Starts as { 0 }. */
struct name_store {
	void *by_key; /* for tsearch() */
	LIST_HEAD(, name) newest_first;
	size_t size; /* at most MAX_PUBLISHED */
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

bool name_party_equal(const struct name_party *a, const struct name_party *b);

#endif
