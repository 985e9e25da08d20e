/* The table of peers, and the public calls that act on one peer. */
#include "lib/peer/peer.h"

#include <sodium.h>

#include "lib/backend/relay.h"
#include "util/clock.h"

void peer_hang_up(struct peer *peer)
{
	if (peer->link)
		peer->route->module.backend->hang_up(peer->link);
	peer->link = NULL;
}

void peer_start_silence_timer(struct peer *peer)
{
	if (peer->silence.ticking || route_is_relay(peer->route))
		return;
	peer->silence.ticking = true;
	timer_start(peer->silence.tick, 1000);
}

static void destroy(struct peer *peer)
{
	peer_hang_up(peer);
	free(peer->fallback.reasons);
	free(peer->fallback.peer_reason);
	free(peer->outage.held_why);
	dconn_blob_release(peer->bypassing);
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
	/* Attempts start at a random number, so a greeting from another run cannot be replayed. */
	randombytes_buf(&peer->wireup.mine, sizeof(peer->wireup.mine));
	peer->wireup.mine >>= 1;
	pthread_mutex_init(&peer->lock, NULL);
	stream_init(&peer->stream);
	peer->wake = event_new(dc->events, -1, 0, dc->hooks->on_wake, peer);
	peer->tick = evtimer_new(dc->events, dc->hooks->on_connect_tick, peer);
	peer->silence.tick = evtimer_new(dc->events, dc->hooks->on_silence_tick, peer);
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

void peer_post_command(struct peer *peer, enum peer_command command)
{
	if (command == COMMAND_CONNECT) /* it cancels an earlier disconnect */
		peer->commands &= ~(unsigned)COMMAND_DISCONNECT;
	peer->commands |= command;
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
		peer_post_command(peer, COMMAND_CONNECT);
	pthread_mutex_unlock(&peer->lock);
}

static dconn_status post_command(struct dconn *dc, dconn_node node, enum peer_command command)
{
	struct peer *peer;
	dconn_status status = peer_look_up(dc, node, &peer);

	if (status != DCONN_OK)
		return status;
	if (command == COMMAND_GONE)
		atomic_store(&peer->gone, true);
	pthread_mutex_lock(&peer->lock);
	peer_post_command(peer, command);
	pthread_mutex_unlock(&peer->lock);
	return DCONN_OK;
}

dconn_status dconn_connect(struct dconn *dc, dconn_node node)
{
	return post_command(dc, node, COMMAND_CONNECT);
}

dconn_status dconn_disconnect(struct dconn *dc, dconn_node node)
{
	return post_command(dc, node, COMMAND_DISCONNECT);
}

dconn_status dconn_peer_gone(struct dconn *dc, dconn_node node)
{
	return post_command(dc, node, COMMAND_GONE);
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
