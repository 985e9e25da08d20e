#include "lib/rma/remote.h"

#include "lib/peer/send.h"

struct remote *remote_get(struct memory *memory, dconn_node node)
{
	struct remote *remote = memory->by_node[node];
	struct peer *peer;

	if (remote)
		return remote;
	peer = peer_get(memory->dc, node);
	remote = peer ? calloc(1, sizeof(*remote)) : NULL;
	if (!remote)
		return NULL;
	remote->memory = memory;
	remote->peer = peer;
	TAILQ_INIT(&remote->native);
	TAILQ_INIT(&remote->by_message);
	LIST_INSERT_HEAD(&memory->remotes, remote, all);
	memory->by_node[node] = remote;
	return remote;
}

static enum channel channel_for(const struct trailer *trailer)
{
	/*
	 * The peer does not wait for these, and may have closed, so they must not cause a
	 * reconnect.
	 */
	if (trailer->kind == RMA_KEY || trailer->kind == RMA_FORGET)
		return CHANNEL_PROBE;
	return trailer->background ? CHANNEL_BACKGROUND_MEMORY : CHANNEL_MEMORY;
}

dconn_status remote_send(struct remote *remote, const struct trailer *trailer,
			 struct dconn_blob *data)
{
	dconn_status status;

	if (!data)
		return DCONN_ENOMEM;
	trailer_append(data, trailer);
	status = peer_send(remote->memory->dc, remote->peer->node, channel_for(trailer), data);
	dconn_blob_release(data);
	return status;
}

uint64_t remote_link_serial(const struct remote *remote)
{
	const struct peer *peer = remote->peer;

	if (peer->wireup.phase != WIREUP_CONNECTED || !peer->link)
		return 0;
	return peer->wireup.mine + peer->wireup.theirs;
}
