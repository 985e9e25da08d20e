/* The members of one barrier in a cluster, each with a thread that waits in it. */
#ifndef DCONN_TESTS_PARTY_H
#define DCONN_TESTS_PARTY_H

#include <pthread.h>

#include <dconn/barrier.h>

#include "cluster.h"

#define ALGORITHMS (DCONN_BARRIER_DISSEMINATION + 1)

struct pending_connection {
	struct party *party;
	struct dconn_barrier *barrier;
	pthread_t thread;
	unsigned seed;
	atomic_uint arrivals, departures;
	/* Read these once the thread is joined. */
	unsigned early; /* how often it left while another had yet to arrive */
	dconn_status status;
};

struct party {
	struct cluster *cluster;
	uint32_t count;
	dconn_node members[CLUSTER_MAX_NODES];
	struct dconn_barrier_handle handles[CLUSTER_MAX_NODES];
	struct pending_connection guests[CLUSTER_MAX_NODES];

	/* For the threads that start from now on. */
	unsigned rounds, timeout_ms, most_delay_us;
	void (*afterwards)(
		struct pending_connection *guest); /* on the guest's thread; may be NULL */
};

/* Prepares a barrier on the nodes whose bits are set. The defaults are one round, with no delay. */
void party_prepare(struct party *party, struct cluster *cluster,
		   enum dconn_barrier_algorithm algorithm, uint32_t nodes);
void party_link(struct party *party);
void party_destroy(struct party *party);

void guest_start(struct pending_connection *guest);
/* The status of its last wait. It must never have left early. */
dconn_status guest_join(struct pending_connection *guest);
void party_start(struct party *party);
/* All must have succeeded. */
void party_join(struct party *party);

#endif
