/* The keys that peers have offered, and the accesses that the backend makes with them. */
#ifndef DCONN_LIB_RMA_NATIVE_H
#define DCONN_LIB_RMA_NATIVE_H

#include "lib/rma/state.h"

/* Progress thread. */
void native_on_key(struct remote *remote, const struct trailer *trailer, const uint8_t *key,
		   size_t size);
void native_forget(struct remote *remote, const struct region_id *region, enum mode mode);
void native_forget_all(struct remote *remote);

/* Whether there is a key, and the range is within the size that the owner gave with it. */
bool native_is_possible(struct remote *remote, const struct place *place, enum mode mode,
			size_t size);
/* Call native_is_possible() first. Returns a ticket, or 0 if the key's link has gone. */
uint64_t native_start(struct remote *remote, const struct place *place, enum mode mode,
		      struct dconn_blob *local, bool background);
/* Call it once for each ticket that is not background, however its access ended. */
void native_on_ended(struct memory *memory, uint64_t ticket);

/*
 * Activates `drained` once the native accesses that are under way have ended or become messages.
 * NULL cancels. Progress thread. It takes the lock itself.
 */
void native_drain(struct memory *memory, struct event *drained);

#endif
