/* dconn_flush(): waits until every peer has confirmed what was sent before the call. */
#ifndef DCONN_LIB_FLUSH_H
#define DCONN_LIB_FLUSH_H

#include "lib/instance.h"

/* NULL if out of memory. */
struct flush *flush_create(struct dconn *dc);
/* Cancels a flush that is under way. Accepts NULL. */
void flush_destroy(struct flush *flush);
/* A peer with a `flush_mark` has reached it, or never will. Progress thread, unlocked. */
void flush_on_settled(struct peer *peer, dconn_status status);

#endif
