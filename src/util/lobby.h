/*
 * A listening port, and the connections to it that have not yet proved themselves. Anyone can
 * connect, so such guests are limited in number and in time. The event loop's thread only.
 */
#ifndef DCONN_UTIL_LOBBY_H
#define DCONN_UTIL_LOBBY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

#define LOBBY_SECONDS 5

struct event_base;
struct lobby;

/* Part of its owner's connection. Starts as { 0 }. */
struct guest {
	TAILQ_ENTRY(guest) by_age;
	struct lobby *lobby; /* NULL once it has left */
	struct event *deadline;
	uint64_t since_ms;
};

/* Takes the socket. Returns NULL if it has closed it. */
typedef struct guest *lobby_arrive_fn(void *owner, int fd);
/* Closes and frees the connection of a guest that has left the lobby. */
typedef void lobby_evict_fn(struct guest *guest);

/*
 * Takes the listening socket, also on failure. `expected` true peers may arrive at once. Beyond a
 * few hundred, they wait in the kernel's queue, where they cost no descriptor.
 */
struct lobby *lobby_open(struct event_base *events, int fd, size_t expected,
			 lobby_arrive_fn *arrive, lobby_evict_fn *evict, void *owner);
/* Evicts those that remain. Accepts NULL. */
void lobby_close(struct lobby *lobby);
/* The guest proved itself, or its connection is closing. Harmless for one that is not inside. */
void lobby_leave(struct guest *guest);

#endif
