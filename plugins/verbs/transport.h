/*
 * The verbs backend. A link is a reliable queue pair. All links share one receive queue, one
 * completion queue and three pools of buffers, so the registered memory does not grow with the
 * number of peers or the size of a message.
 *
 * One lock guards it all. A sender posts its own work, and the progress thread does the rest. Links
 * are freed only by their timers, so a pointer to one lasts across an upcall, for which the lock is
 * dropped.
 */
#ifndef DCONN_VERBS_TRANSPORT_H
#define DCONN_VERBS_TRANSPORT_H

#include <pthread.h>

#include "device/address.h"
#include "device/device.h"
#include "manager.h"
#include "pool.h"

enum pool_id {
	POOL_RECEIVE, /* all on the shared receive queue */
	POOL_SEND,    /* packets, datagrams and small accesses */
	POOL_CHUNKS,  /* offers, the reads of them, and large accesses */
	POOLS,
};

#define RECEIVE_BUFFERS 256
#define SEND_BUFFERS 128
#define CHUNKS 16
/* Each work request has a buffer, so no more than this can be under way. */
#define MOST_WORK (RECEIVE_BUFFERS + SEND_BUFFERS + CHUNKS)

struct dconn_transport {
	/* Fixed once it is open. */
	struct dconn_host *host;
	struct device device;
	struct address address;
	uint8_t encoded_address[ADDRESS_SIZE];
	struct ibv_pd *domain;
	struct ibv_comp_channel *channel;
	struct ibv_cq *completions;
	struct ibv_srq *receives;
	struct event *on_completion, *on_async_event;

	atomic_uint_fast64_t window_space; /* address space given to windows so far */

	pthread_mutex_t lock; /* for all below, and for the links */
	struct pool pools[POOLS];
	struct manager manager;
	LIST_HEAD(, link) links;
	void *links_by_id, *links_by_number; /* trees, for tsearch() */
	TAILQ_HEAD(due_links, link) due;     /* links that may have work to post, oldest first */
	bool port_is_down, closing;
	const char *breakdown; /* why the device has failed; NULL while it works */
};

#endif
