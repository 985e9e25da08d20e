/* The handlers for native remote memory. */
#ifndef DCONN_SIM_NETWORK_WINDOW_H
#define DCONN_SIM_NETWORK_WINDOW_H

#include <dconn/backend.h>

struct dconn_window *window_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error);
void window_withdraw(struct dconn_window *window);
void window_access(struct dconn_link *base, const struct dconn_access *access);

#endif
