/*
 * libfabric's objects: one reliable datagram endpoint, and registered memory. One
 * thread at a time.
 */
#ifndef DCONN_OFI_FABRIC_H
#define DCONN_OFI_FABRIC_H

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include "provider.h"

/* Starts as { 0 }. */
struct fabric {
	struct fi_info *info;
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fid_cq *completions;
	struct fid_av *addresses;
	struct fid_ep *endpoint;
	int wait_fd;      /* -1 if the provider must be polled */
	bool keeps_order; /* see provider_keeps_order() */
};

/* The context of whatever is posted. */
struct operation {
	struct fi_context2 scratch; /* the provider's */
	/* Under the transport's lock. `error` is 0 or an FI_ number; `size` is of a receive. */
	void (*end)(struct operation *operation, int error, size_t size);
};

/* Where a peer finds registered memory. */
struct place {
	uint64_t address, key;
};

/* Blocks. Call fabric_close() even if it fails. */
bool fabric_open(struct fabric *fabric, const struct fi_info *offer, const struct dconn_host *host,
		 struct dconn_error *error);
/* Closes the endpoint, after which no operation ends and their memory is ours again. */
void fabric_stop(struct fabric *fabric);
/* After all registrations are closed. */
void fabric_close(struct fabric *fabric);

/*
 * These return 0 or a negative FI_ number, like libfabric. Memory that peers do not access gets a
 * registration only if the provider needs one; otherwise *region is NULL.
 */
int fabric_register(struct fabric *fabric, void *base, size_t size, uint64_t access,
		    struct fid_mr **region);
void *fabric_descriptor(struct fid_mr *region);
struct place fabric_place(const struct fabric *fabric, struct fid_mr *region, const void *base);
/* A few words for a failure to get or register memory, with `ulimit -l` if that may be why. */
struct dconn_error fabric_memory_failure(const struct fabric *fabric, int result);

#endif
