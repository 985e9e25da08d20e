/* dconn_flush(): waits until every peer has confirmed what was sent before the call. */
#ifndef DCONN_LIB_FLUSH_H
#define DCONN_LIB_FLUSH_H

#include "lib/core/instance.h"

/* NULL if out of memory. */
struct flush *flush_create(struct dconn *dc);
/* Cancels a flush that is under way. Accepts NULL. */
void flush_destroy(struct flush *flush);

/* Progress thread, with no lock held. Either may end the flush, and call its `done`. */
void flush_on_confirmed(struct peer *peer);
void flush_on_peer_failed(struct peer *peer);

#endif
