/* Keeps the state of remote memory, and passes the library's events to its parts. */
#include "lib/rma/memory.h"

#include "lib/peer/send.h"
#include "lib/rma/access.h"
#include "lib/rma/counter.h"
#include "lib/rma/native.h"
#include "lib/rma/permission.h"
#include "lib/rma/registration.h"
#include "lib/rma/remote.h"
#include "lib/rma/serve.h"
#include "lib/rma/transfer.h"
#include "util/clock.h"
#include "util/macros.h"

static void dispatch(struct remote *remote, const struct trailer *trailer,
		     struct dconn_blob *message, size_t data_size)
{
	switch (trailer->kind) {
	case RMA_ACCESS:
		serve_access(remote, trailer, message->bytes);
		break;
	case RMA_RAISE:
		serve_raise(remote, trailer);
		break;
	case RMA_RESULT:
		access_on_result(remote, trailer, message, data_size);
		break;
	case RMA_KEY:
		native_on_key(remote, trailer, message->bytes, data_size);
		break;
	default:
		native_forget(remote, &trailer->region, trailer->mode);
	}
}

void memory_on_message(struct peer *peer, struct dconn_blob *message)
{
	struct memory *memory = peer->dc->memory;
	struct remote *remote;
	struct trailer trailer;
	size_t data_size;

	if (!trailer_decode(message, &trailer, &data_size))
		return;
	pthread_mutex_lock(&memory->lock);
	remote = remote_get(memory, peer->node);
	if (remote)
		dispatch(remote, &trailer, message, data_size);
	pthread_mutex_unlock(&memory->lock);
	if (trailer.kind == RMA_RAISE)
		counters_wake(memory->counters);
}

void memory_on_accessed(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			bool done)
{
	struct memory *memory = CONTAINER_OF(host, struct route, host)->dc->memory;
	struct remote *remote;

	pthread_mutex_lock(&memory->lock);
	remote = memory->by_node[link->node];
	if (remote && !access_on_native_end(remote, ticket, done))
		counter_on_native_end(remote, ticket, done);
	pthread_mutex_unlock(&memory->lock);
}

/* Sends a read of no region. The peer's error reply exercises the way back, and is ignored. */
static void send_echo(struct peer *peer, enum channel channel)
{
	const struct trailer echo = { RMA_ACCESS, MODE_READ, .background = true };
	struct dconn_blob *message = trailer_blob_create(NULL, 0);

	if (!message)
		return;
	trailer_append(message, &echo);
	peer_send(peer->dc, peer->node, channel, message);
	dconn_blob_release(message);
}

void memory_probe_link(struct peer *peer)
{
	struct memory *memory = peer->dc->memory;
	const struct remote *remote;
	enum channel channel = CHANNEL_MEMORY;

	pthread_mutex_lock(&memory->lock);
	remote = memory->by_node[peer->node];
	if (remote && (counters_are_raising(remote) || accesses_native_channel(remote, &channel)))
		send_echo(peer, channel);
	pthread_mutex_unlock(&memory->lock);
}

void memory_on_link_lost(struct peer *peer)
{
	struct memory *memory = peer->dc->memory;
	struct remote *remote;

	pthread_mutex_lock(&memory->lock);
	remote = memory->by_node[peer->node];
	if (remote) {
		permissions_on_link_lost(remote);
		native_forget_all(remote);
		accesses_on_link_lost(remote);
		counters_on_link_lost(remote);
	}
	pthread_mutex_unlock(&memory->lock);
}

void memory_on_peer_failed(struct peer *peer)
{
	struct memory *memory = peer->dc->memory;

	pthread_mutex_lock(&memory->lock);
	if (memory->by_node[peer->node])
		accesses_fail(memory->by_node[peer->node], DCONN_EUNREACH);
	pthread_mutex_unlock(&memory->lock);
}

static void on_announce(evutil_socket_t fd, short what, void *memory)
{
	transfers_announce(memory);
}

struct memory *memory_create(struct dconn *dc)
{
	struct memory *memory = calloc(1, sizeof(*memory));

	if (!memory)
		return NULL;
	memory->dc = dc;
	pthread_mutex_init(&memory->lock, NULL);
	STAILQ_INIT(&memory->ended);
	memory->by_node = calloc(dc->options.nodes, sizeof(struct remote *));
	memory->counters = counters_create();
	memory->announce = event_new(dc->events, -1, 0, on_announce, memory);
	if (memory->by_node && memory->counters && memory->announce)
		return memory;
	memory_destroy(memory);
	return NULL;
}

void memory_close(struct memory *memory)
{
	struct remote *remote;

	if (!memory)
		return;
	pthread_mutex_lock(&memory->lock);
	memory->drain.drained = NULL;
	LIST_FOREACH(remote, &memory->remotes, all) {
		permissions_on_link_lost(remote);
		accesses_fail(remote, DCONN_ECANCELED);
	}
	regions_withdraw(memory);
	pthread_mutex_unlock(&memory->lock);
	transfers_announce(memory);
}

void memory_destroy(struct memory *memory)
{
	if (!memory)
		return;
	regions_destroy(memory);
	for (struct remote *remote = LIST_FIRST(&memory->remotes), *next; remote; remote = next) {
		next = LIST_NEXT(remote, all);
		native_forget_all(remote);
		counters_forget(remote);
		free(remote);
	}
	counters_destroy(memory->counters);
	event_discard(memory->announce);
	pthread_mutex_destroy(&memory->lock);
	free(memory->by_node);
	free(memory);
}
