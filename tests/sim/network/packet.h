/* Anything on its way over a backend. */
#ifndef DCONN_SIM_NETWORK_PACKET_H
#define DCONN_SIM_NETWORK_PACKET_H

#include "system/loop.h"

struct native_access {
	uint64_t ticket, offset;
	uint32_t window;
	bool write, done;
	size_t start, end; /* the bytes that are yet to be moved */
};

struct packet {
	/*
	 * Runs on the progress thread of `to`; or at once if that has crashed, or
	 * `is_for_device`.
	 */
	void (*arrive)(const struct packet *packet);
	struct node *to;
	bool is_for_device;
	struct link *link;
	struct dconn_blob *payload;
	union {
		uint8_t header[DCONN_HEADER_SIZE];
		struct native_access access;
	};
};

/* Copies the packet, and holds its payload. One that arrives NEVER is dropped. */
void packet_send(const struct packet *packet, sim_time arrival);

#endif
