#include "lib/replog/message.h"

#include "lib/peer/send.h"


/* No run comes near it, and counting on from it cannot wrap. */
#define MOST_TERM (UINT64_MAX / 2)

static bool is_coherent(const struct memo *memo)
{
	return memo->term <= MOST_TERM && memo->extent.term <= memo->term &&
	       memo->extent.committed <= memo->extent.length &&
	       memo->extent.length <= memo->log.capacity;
}

bool memo_decode(struct bytes message, struct memo *memo)
{
	struct reader reader = reader_of(message);
	uint32_t count;

	read_raw(&reader, memo->log.digest, sizeof(memo->log.digest));
	memo->log.capacity = read_below(&reader, DCONN_MAX_CAPACITY + 1);
	memo->log.incarnation = read_u32(&reader);
	memo->kind = read_below(&reader, MEMO_KINDS);
	memo->presence = read_below(&reader, PRESENCES);
	memo->term = read_u64(&reader);
	memo->ticket = read_u64(&reader);
	memo->extent.term = read_u64(&reader);
	memo->extent.length = read_u32(&reader);
	memo->extent.committed = read_u32(&reader);
	read_raw(&reader, &memo->inbox, sizeof(memo->inbox));
	memo->records = read_bytes(&reader);
	if (!reader_done(&reader) || !is_coherent(memo) || !records_count(memo->records, &count) ||
	    count > memo->extent.length)
		return false;
	memo->from = memo->extent.length - count;
	return true;
}

void memo_encode(const struct memo *memo, struct writer *writer)
{
	write_raw(writer, memo->log.digest, sizeof(memo->log.digest));
	write_u32(writer, memo->log.capacity);
	write_u32(writer, memo->log.incarnation);
	write_u32(writer, memo->kind);
	write_u32(writer, memo->presence);
	write_u64(writer, memo->term);
	write_u64(writer, memo->ticket);
	write_u64(writer, memo->extent.term);
	write_u32(writer, memo->extent.length);
	write_u32(writer, memo->extent.committed);
	write_raw(writer, &memo->inbox, sizeof(memo->inbox));
	write_bytes(writer, memo->records);
}

bool memo_send(struct peer *peer, const struct memo *memo)
{
	struct writer writer = { 0 };

	memo_encode(memo, &writer);
	return peer_send_written(peer, CHANNEL_LOG, &writer);
}
