/*
 * A listening port, and the connections to it that have not yet proved themselves. Anyone can
 * connect, so such connections are limited in number and in time. The event loop's thread only.
 */
#ifndef DCONN_NET_LISTENER_H
#define DCONN_NET_LISTENER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#define LISTENER_SECONDS 5

struct event_base;
struct listener;

/* Part of its owner's connection. Starts as { 0 }. */
struct pending_connection {
	TAILQ_ENTRY(pending_connection) by_age;
	struct listener *listener; /* NULL once it has left */
	struct event *deadline;
	uint64_t since_ms;
};

/* Takes the socket. Returns NULL if it has closed it, or needs no proof. */
typedef struct pending_connection *listener_arrive_fn(void *owner, int fd);
/* Closes and frees a connection that has been pending for too long, or must make room. */
typedef void listener_evict_fn(struct pending_connection *pending);
/* For longer than any connection may be pending, accept() has only failed, last with this errno. */
typedef void listener_starved_fn(void *owner, int error);

/*
 * Takes the listening socket, also on failure. `expected` true peers may arrive at once. Beyond a
 * few hundred, they wait in the kernel's queue, where they cost no descriptor.
 */
struct listener *listener_open(struct event_base *events, int fd, size_t expected,
			       listener_arrive_fn *arrive, listener_evict_fn *evict, void *owner);
/* Without this, a listener that cannot accept goes on trying, and its peers must time out. */
void listener_on_starved(struct listener *listener, listener_starved_fn *starved);
/* Evicts those that remain. Accepts NULL. */
void listener_close(struct listener *listener);
/* The connection has proved itself, or is closing. Harmless if it is not pending. */
void listener_admit(struct pending_connection *pending);

#endif
