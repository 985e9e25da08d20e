#include "lib/heartbeat/lease.h"

#include "lib/peer/send.h"

bool lease_decode(struct bytes message, struct lease *lease)
{
	struct reader reader = reader_of(message);

	lease->kind = read_below(&reader, LEASE_KINDS);
	lease->round_ms = read_u32(&reader);
	read_raw(&reader, &lease->counter, sizeof(lease->counter));
	return reader_done(&reader) && round_is_valid(lease->round_ms);
}

bool lease_send(struct peer *peer, const struct lease *lease)
{
	struct writer writer = { 0 };

	write_u32(&writer, lease->kind);
	write_u32(&writer, lease->round_ms);
	write_raw(&writer, &lease->counter, sizeof(lease->counter));
	return peer_send_written(peer, CHANNEL_WATCH, &writer);
}
