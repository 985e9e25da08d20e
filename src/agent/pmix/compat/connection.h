/*
 * Splits the traffic on a client's socket into messages, for the workarounds that filter.h lists.
 * A handler may pass a request on to libpmix, replace it, or take it and answer it. It may also
 * take a reply, and send another.
 */
#ifndef DCONN_AGENT_PMIX_COMPAT_CONNECTION_H
#define DCONN_AGENT_PMIX_COMPAT_CONNECTION_H

#include <sys/uio.h>

#include "agent/local/calls.h"
#include "agent/pmix/compat/greeting.h"

struct connection;

/* Who made a request, and where its reply goes. It may be kept after the connection has closed. */
struct caller {
	struct greeting client;
	int fd;
	uint32_t pid;            /* of a rank; 0 if it is not known */
	uint64_t connection;     /* a serial number, as descriptors are used again */
	uint32_t tag, first_tag; /* of this request, and of the connection's first */
};

static inline struct call_id caller_call_id(const struct caller *caller)
{
	return (struct call_id){ caller->client.rank, caller->connection, caller->tag };
}

/* A rank's request, as the filter hands it to the module that knows its command. */
struct request {
	const struct caller *caller;
	struct message message;     /* after the command */
	struct writer *replacement; /* if written to, what libpmix gets instead */
};

/*
 * On libpmix's thread. True if the agent will answer the request, so libpmix must not see it. If
 * the function leaves the message's reader failed, the caller ends the step.
 */
typedef bool request_fn(struct request *request);

/* All are called on libpmix's thread. */
struct connection_handlers {
	void (*on_greeting)(const struct caller *caller);
	/* While this is true, no further request of that connection is read. It must soon end. */
	bool (*must_wait)(const struct caller *caller);
	/* Given the start of each request. True to have on_request() called with the whole. */
	bool (*wants)(const struct caller *caller, struct bytes start);
	/* True if it has taken the request. If not, libpmix gets `replacement`, unless empty. */
	bool (*on_request)(const struct caller *caller, struct bytes body,
			   struct writer *replacement);
	/* True if it has taken the reply. */
	bool (*on_reply)(const struct caller *caller, struct bytes body);
};

/* Before the first connection. */
void connection_set_handlers(const struct connection_handlers *handlers);
/* Once the whole greeting has arrived. False if the descriptor is too high. Any thread. */
bool connection_open(int fd, uint32_t client_inode);
/* Sends a reply, unless the connection has closed. Frees the body. Any thread; never blocks. */
void connection_reply(const struct caller *caller, struct writer *body);
void connection_reply_status(const struct caller *caller, pmix_status_t status);
/* Whether libpmix has a connection whose greeting it has yet to read. Any thread. */
bool connection_any_ungreeted(void);
/* Whether a rank's request, and a reply to a rank, have come through here. Any thread. */
bool connection_has_carried_both(void);

/* These four: libpmix's thread. While a connection is paused, its next request is not read. */
void connection_pause(const struct caller *caller);
void connection_resume_all(void);
/* Whether every client's socket can take more. */
bool connection_all_have_room(void);
/* How many events libpmix has begun to write, to all clients. */
uint64_t connection_events_written(void);

/* For libc.c. Any thread, and no lock. NULL for a descriptor that is no client's. */
struct connection *connection_find(int fd);
/* The rest run on libpmix's thread. This one follows each recv(), which reads the greeting. */
void connection_on_received(struct connection *connection, uint8_t *data, size_t size);
/* These two stand for read() and writev(). */
ssize_t connection_read(struct connection *connection, uint8_t *data, size_t size);
ssize_t connection_write(struct connection *connection, const struct iovec *parts, int count);
/* Before the descriptor is closed. */
void connection_close(struct connection *connection);

#endif
