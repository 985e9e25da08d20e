/* Memory that peers can access: a memory region for each window. No lock is needed. */
#ifndef DCONN_VERBS_WINDOW_H
#define DCONN_VERBS_WINDOW_H

#include <dconn/backend.h>

struct dconn_window *verbs_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				  bool writable, struct dconn_key *key, struct dconn_error *error);
void verbs_withdraw(struct dconn_window *window);

#endif
