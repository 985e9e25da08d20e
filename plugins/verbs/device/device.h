/* Finds the best port of this machine, or the one that the user named, and opens its device. */
#ifndef DCONN_VERBS_DEVICE_H
#define DCONN_VERBS_DEVICE_H

#include <dconn/backend.h>

#include "port.h"

struct device {
	struct ibv_context *context;
	struct ibv_device_attr attributes;
	struct port port;
};

/* The caller closes `device->context` unless it is NULL, also on failure. */
bool device_open(struct device *device, const struct dconn_host *host, struct dconn_error *error);
const char *device_name(const struct device *device);

#endif
