#ifndef DCONN_LIB_CORE_OPTIONS_H
#define DCONN_LIB_CORE_OPTIONS_H

#include <dconn/dconn.h>

#include "net/device.h"
#include "net/socket.h"
#include "util/backend_list.h"

struct dconn_options {
	dconn_node self;
	uint32_t nodes;
	uint8_t secret[DCONN_SECRET_SIZE];
	void *context;
	dconn_sideband_fn *on_sideband;
	dconn_message_fn *on_message;
	dconn_unreachable_fn *on_unreachable;
	dconn_fallback_fn *on_fallback;
	dconn_connected_fn *on_connected;
	char *backends, *backend_dir; /* NULL for the default */
	unsigned needs;
	bool fallback, fabric_only;
	char device[DEVICE_TEXT_SIZE];          /* empty if not set */
	struct endpoint_text address;           /* empty if not set */
	struct endpoint_text preferred_address; /* empty if not set */
	bool loopback_only, address_only;
	int traffic_class, service_level;
	struct port_range ports;
	unsigned connect_timeout;
	size_t pool_threshold;
};

/* Checks the options as a whole, and gives the backends to try. */
bool options_check(const struct dconn_options *options, struct backend_list *backends,
		   struct dconn_error *error);
const char *options_backend_dir(const struct dconn_options *options);

#endif
