/* The library's frames and notices in words, for the trace. No check depends on these. */
#ifndef DCONN_SIM_NETWORK_DESCRIBE_H
#define DCONN_SIM_NETWORK_DESCRIBE_H

#include <dconn/backend.h>

struct description {
	char text[256];
};

struct description describe_frame(const uint8_t header[DCONN_HEADER_SIZE],
				  const struct dconn_blob *payload);
struct description describe_notice(const uint8_t *bytes, size_t size);

#endif
