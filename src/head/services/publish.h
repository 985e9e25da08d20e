/* Serves the store of names by post, and holds the lookups that wait. The root head's thread. */
#ifndef DCONN_HEAD_SERVICES_PUBLISH_H
#define DCONN_HEAD_SERVICES_PUBLISH_H

#include "head/services.h"
#include "head/services/name_store.h"

/* Starts as { 0 }. */
struct name_desk {
	struct name_store store;
	LIST_HEAD(, name_waiter) waiters; /* oldest first */
	size_t waiters_size;              /* at most MAX_PUBLISHED */
};

head_service_fn name_desk_serve;
void name_desk_on_step_ended(struct name_desk *desk, uint32_t step);
void name_desk_clear(struct name_desk *desk);

#endif
