/* The table of peers, and the calls that name one. */
#include "lib/peer.h"

#include <sodium.h>

#include "lib/connect.h"
#include "lib/flush.h"
#include "lib/receive.h"
#include "util/clock.h"

static void disconnect_if_drained(struct peer *peer)
{
	if (!peer->disconnecting || peer_settle(peer))
		return;
	peer->disconnecting = false;
	connect_on(peer, WIREUP_DISCONNECT, "closed on request");
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;
	unsigned wishes;

	pthread_mutex_lock(&peer->lock);
	wishes = peer->wishes;
	peer->wishes = 0;
	pthread_mutex_unlock(&peer->lock);
	receive_catch_up(peer); /* first: a peer may end as soon as the pool has confirmed all */
	if (wishes & WISH_GONE)
		connect_on(peer, WIREUP_GONE, "it has ended");
	if (wishes & WISH_CONNECT)
		connect_on(peer, WIREUP_WANT, "");
	if (wishes & WISH_DISCONNECT) {
		peer->disconnecting = true;
		disconnect_if_drained(peer);
	}
}

void peer_hang_up(struct peer *peer)
{
	if (peer->link)
		peer->route->module.backend->hang_up(peer->link);
	peer->link = NULL;
}

static void destroy(struct peer *peer)
{
	peer_hang_up(peer);
	fallback_reset(&peer->fallback);
	event_discard(peer->silence.tick);
	stream_destroy(&peer->stream);
	event_discard(peer->wake);
	event_discard(peer->tick);
	pthread_mutex_destroy(&peer->lock);
	free(peer);
}

static struct peer *create(struct dconn *dc, dconn_node node)
{
	struct peer *peer = calloc(1, sizeof(*peer));

	if (!peer)
		return NULL;
	peer->dc = dc;
	peer->node = node;
	peer->wireup.outranks = dc->options.self > node;
	/* Attempts start at random, so that a greeting recorded in another run proves nothing. */
	randombytes_buf(&peer->wireup.mine, sizeof(peer->wireup.mine));
	peer->wireup.mine >>= 1;
	pthread_mutex_init(&peer->lock, NULL);
	stream_init(&peer->stream);
	peer->wake = event_new(dc->events, -1, 0, on_wake, peer);
	peer->tick = evtimer_new(dc->events, connect_on_tick, peer);
	peer->silence.tick = evtimer_new(dc->events, silence_on_tick, peer);
	if (peer->wake && peer->tick && peer->silence.tick)
		return peer;
	destroy(peer);
	return NULL;
}

bool peer_is_valid(const struct dconn *dc, dconn_node node)
{
	return node < dc->options.nodes && node != dc->options.self;
}

struct peer *peer_find(struct dconn *dc, dconn_node node)
{
	return atomic_load(&dc->peers[node]);
}

struct peer *peer_get(struct dconn *dc, dconn_node node)
{
	struct peer *found = peer_find(dc, node), *made;

	if (found)
		return found;
	made = create(dc, node);
	if (!made || atomic_compare_exchange_strong(&dc->peers[node], &found, made))
		return made;
	destroy(made);
	return found;
}

void peers_destroy(struct dconn *dc)
{
	for (dconn_node node = 0; dc->peers && node < dc->options.nodes; node++) {
		struct peer *peer = atomic_exchange(&dc->peers[node], NULL);

		if (peer)
			destroy(peer);
	}
	free(dc->peers);
}

void peer_wish(struct peer *peer, enum wish wish)
{
	if (wish == WISH_CONNECT) /* it overrules a disconnect that was wished for earlier */
		peer->wishes &= ~(unsigned)WISH_DISCONNECT;
	peer->wishes |= wish;
	event_active(peer->wake, 0, 0);
}

dconn_status peer_look_up(struct dconn *dc, dconn_node node, struct peer **peer)
{
	if (!peer_is_valid(dc, node))
		return DCONN_EINVAL;
	if (dc->closing)
		return DCONN_ECANCELED;
	*peer = peer_get(dc, node);
	return *peer ? DCONN_OK : DCONN_ENOMEM;
}

bool peer_has_failed(struct dconn *dc, dconn_node node)
{
	struct peer *peer = peer_find(dc, node);
	bool failed;

	if (!peer)
		return false;
	pthread_mutex_lock(&peer->lock);
	failed = peer->wireup.phase == WIREUP_FAILED;
	pthread_mutex_unlock(&peer->lock);
	return failed;
}

void peer_push_background(struct peer *peer)
{
	pthread_mutex_lock(&peer->lock);
	if (peer->wireup.phase == WIREUP_INIT && stream_is_loaded(&peer->stream))
		peer_wish(peer, WISH_CONNECT);
	pthread_mutex_unlock(&peer->lock);
}

void peer_on_confirmed(struct peer *peer)
{
	if (peer->wireup.restarts)
		connect_on(peer, WIREUP_CONFIRMED, "");
	if (peer->flush_mark && peer->stream.confirmed >= peer->flush_mark)
		flush_on_settled(peer, DCONN_OK);
	disconnect_if_drained(peer);
}

static dconn_status make_wish(struct dconn *dc, dconn_node node, enum wish wish)
{
	struct peer *peer;
	dconn_status status = peer_look_up(dc, node, &peer);

	if (status != DCONN_OK)
		return status;
	if (wish == WISH_GONE)
		atomic_store(&peer->gone, true);
	pthread_mutex_lock(&peer->lock);
	peer_wish(peer, wish);
	pthread_mutex_unlock(&peer->lock);
	return DCONN_OK;
}

dconn_status dconn_connect(struct dconn *dc, dconn_node node)
{
	return make_wish(dc, node, WISH_CONNECT);
}

dconn_status dconn_disconnect(struct dconn *dc, dconn_node node)
{
	return make_wish(dc, node, WISH_DISCONNECT);
}

dconn_status dconn_peer_gone(struct dconn *dc, dconn_node node)
{
	return make_wish(dc, node, WISH_GONE);
}

const char *dconn_peer_backend(struct dconn *dc, dconn_node node)
{
	struct peer *peer = peer_is_valid(dc, node) ? peer_find(dc, node) : NULL;
	const struct route *route;

	if (!peer)
		return NULL;
	pthread_mutex_lock(&peer->lock);
	route = peer->last_connected;
	pthread_mutex_unlock(&peer->lock);
	return route ? route->name : NULL;
}
