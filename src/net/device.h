/* An RDMA device as people name it: NAME, NAME:PORT or NAME:PORT:GID-INDEX. */
#ifndef DCONN_NET_DEVICE_H
#define DCONN_NET_DEVICE_H

#include <dconn/dconn.h>

#define DEVICE_TEXT_SIZE 80

struct device_spec {
	char name[DEVICE_TEXT_SIZE]; /* compare it without regard to letter case */
	uint32_t port;               /* from 1; 0 for any */
	bool has_gid_index;
	uint32_t gid_index;
};

bool device_spec_parse(const char *text, struct device_spec *spec, struct dconn_error *error);

#endif
