/* One sideband connection, on an event loop's thread, which must block SIGPIPE. */
#ifndef DCONN_RPC_CHANNEL_H
#define DCONN_RPC_CHANNEL_H

#include "rpc/sideband.h"
#include "util/wire.h"

struct event_base;

/* Part of its owner, who sets the last three fields. */
struct channel {
	struct bufferevent *stream; /* NULL while closed */
	uint32_t most_body;         /* a larger frame closes the channel, before it is read */
	/* False closes the channel. It must not close the channel itself. */
	bool (*on_message)(struct channel *channel, enum sideband_type type, struct reader *body);
	/* The channel is closed by now, and its owner may be freed. */
	void (*on_closed)(struct channel *channel, const char *why);
};

/* Takes the connected socket, also on failure. */
bool channel_open(struct channel *channel, struct event_base *events, int fd);
/* With no callback. Harmless for a closed channel. */
void channel_close(struct channel *channel);
/* Writes at once what the socket takes. A failure, even of `body`, closes the channel later. */
void channel_send(struct channel *channel, enum sideband_type type, struct bytes body);
/* The same for a writer, which it frees. */
void channel_send_written(struct channel *channel, enum sideband_type type, struct writer *body);

void frame_write(struct writer *writer, enum sideband_type type, struct bytes body);

#endif
