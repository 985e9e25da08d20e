/* The owner's side of an access that is not native. */
#ifndef DCONN_LIB_RMA_SERVE_H
#define DCONN_LIB_RMA_SERVE_H

#include "lib/rma/state.h"

/* A peer's requests. Progress thread. */
void serve_access(struct remote *remote, const struct trailer *request, const uint8_t *data);
void serve_raise(struct remote *remote, const struct trailer *request);

/* This node's own request. *data is what to write, or becomes what was read. */
dconn_status serve_self(struct memory *memory, const struct trailer *request,
			struct dconn_blob **data);

#endif
