#include "lib/replog/message.h"

#include "lib/peer/send.h"

/* Far above any real term, and low enough that counting on from it cannot overflow. */
#define MOST_TERM (UINT64_MAX / 2)

static bool is_coherent(const struct log_msg *msg)
{
	return msg->term <= MOST_TERM && msg->extent.term <= msg->term &&
	       msg->extent.committed <= msg->extent.length &&
	       msg->extent.length <= msg->log.capacity;
}

bool log_msg_decode(struct bytes message, struct log_msg *msg)
{
	struct reader reader = reader_of(message);
	uint32_t count;

	read_raw(&reader, msg->log.digest, sizeof(msg->log.digest));
	msg->log.capacity = read_below(&reader, DCONN_MAX_CAPACITY + 1);
	msg->log.incarnation = read_u32(&reader);
	msg->kind = read_below(&reader, LOG_MSG_KINDS);
	msg->candidacy = read_below(&reader, CANDIDACIES);
	msg->term = read_u64(&reader);
	msg->nonce = read_u64(&reader);
	msg->extent.term = read_u64(&reader);
	msg->extent.length = read_u32(&reader);
	msg->extent.committed = read_u32(&reader);
	read_raw(&reader, &msg->inbox, sizeof(msg->inbox));
	msg->records = read_bytes(&reader);
	if (!reader_done(&reader) || !is_coherent(msg) || !records_count(msg->records, &count) ||
	    count > msg->extent.length)
		return false;
	msg->from = msg->extent.length - count;
	return true;
}

void log_msg_encode(const struct log_msg *msg, struct writer *writer)
{
	write_raw(writer, msg->log.digest, sizeof(msg->log.digest));
	write_u32(writer, msg->log.capacity);
	write_u32(writer, msg->log.incarnation);
	write_u32(writer, msg->kind);
	write_u32(writer, msg->candidacy);
	write_u64(writer, msg->term);
	write_u64(writer, msg->nonce);
	write_u64(writer, msg->extent.term);
	write_u32(writer, msg->extent.length);
	write_u32(writer, msg->extent.committed);
	write_raw(writer, &msg->inbox, sizeof(msg->inbox));
	write_bytes(writer, msg->records);
}

bool log_msg_send(struct peer *peer, const struct log_msg *msg)
{
	struct writer writer = { 0 };

	log_msg_encode(msg, &writer);
	return peer_send_written(peer, CHANNEL_LOG, &writer);
}
