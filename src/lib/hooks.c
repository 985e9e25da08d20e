#include "lib/hooks.h"

#include "lib/coll/group.h"
#include "lib/flush.h"
#include "lib/heartbeat/watch.h"
#include "lib/progress/commands.h"
#include "lib/progress/connect.h"
#include "lib/progress/silence.h"
#include "lib/replog/logs.h"
#include "lib/rma/memory.h"

static void on_message(struct peer *peer, enum channel channel, struct dconn_blob *payload)
{
	switch (channel) {
	case CHANNEL_GROUP:
		groups_on_message(peer->dc, peer->node, payload);
		break;
	case CHANNEL_WATCH:
		watches_on_message(peer, payload_bytes(payload));
		break;
	case CHANNEL_LOG:
		logs_on_message(peer, payload_bytes(payload));
		break;
	default:
		memory_on_message(peer, payload);
	}
}

static void on_peer_failed(struct peer *peer)
{
	groups_on_peer_failed(peer->dc);
	memory_on_peer_failed(peer);
	flush_on_peer_failed(peer);
}

const struct instance_hooks instance_hooks = {
	.on_wake = commands_on_wake,
	.on_connect_tick = connect_on_tick,
	.on_silence_tick = silence_on_tick,
	.on_message = on_message,
	.on_confirmed = flush_on_confirmed,
	.on_idle = memory_probe_link,
	.on_link_lost = memory_on_link_lost,
	.on_link_changed = logs_on_link_changed,
	.on_peer_failed = on_peer_failed,
};
