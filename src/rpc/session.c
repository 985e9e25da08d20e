#include "rpc/session.h"

#include "util/must.h"

/* Replies and other messages carry the acknowledgement. Only this much gets one of its own. */
#define ACK_AFTER_BYTES 8192
#define NUMBERS_SIZE (2 * sizeof(uint64_t))

struct kept_message {
	STAILQ_ENTRY(kept_message) in_order;
	uint64_t number; /* from 0 */
	size_t size;
	uint8_t frame[];
};

static void write_out(struct session *session, struct kept_message *kept)
{
	store_u64(kept->frame, session->received);
	session->unacknowledged_bytes = 0;
	session->connection->transport->send(session->connection, RPC_FRAME_MESSAGE,
					     (struct bytes){ kept->frame, kept->size });
	session->written = session->sent;
}

enum rpc_status session_send(struct session *session, const struct rpc_message *message)
{
	struct writer writer = { 0 };
	struct kept_message *kept;
	struct bytes bytes;

	if (session->kept_bytes >
	    (message->kind == RPC_REQUEST ? SESSION_MAX_FOR_REQUESTS : SESSION_MAX_KEPT))
		return RPC_NO_ROOM;
	write_u64(&writer, 0);
	write_u64(&writer, session->sent);
	rpc_message_write(message, &writer);
	bytes = must_write(&writer);
	if (bytes.size > RPC_MAX_FRAME) {
		writer_free(&writer);
		return RPC_NO_ROOM;
	}
	kept = must(malloc(sizeof(*kept) + bytes.size));
	*kept = (struct kept_message){ .number = session->sent++, .size = bytes.size };
	memcpy(kept->frame, bytes.data, bytes.size);
	writer_free(&writer);
	if (STAILQ_EMPTY(&session->kept)) /* so that a session can start as all 0 */
		STAILQ_INIT(&session->kept);
	STAILQ_INSERT_TAIL(&session->kept, kept, in_order);
	session->kept_bytes += kept->size;
	if (session->connection)
		write_out(session, kept);
	return RPC_OK;
}

/* Takes the oldest off the list, if its number is below `end`. The caller frees it. */
static struct kept_message *take_below(struct session *session, uint64_t end)
{
	struct kept_message *kept = STAILQ_FIRST(&session->kept);

	if (!kept || kept->number >= end)
		return NULL;
	STAILQ_REMOVE_HEAD(&session->kept, in_order);
	session->kept_bytes -= kept->size;
	return kept;
}

static void acknowledge_if_due(struct session *session, size_t size)
{
	uint8_t count[sizeof(uint64_t)];

	session->unacknowledged_bytes += size;
	if (session->unacknowledged_bytes < ACK_AFTER_BYTES)
		return;
	session->unacknowledged_bytes = 0;
	store_u64(count, session->received);
	session->connection->transport->send(session->connection, RPC_FRAME_ACK,
					     (struct bytes){ count, sizeof(count) });
}

bool session_on_frame(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	struct session *session = connection->owner;
	const uint64_t acknowledged = read_u64(body);
	const uint64_t number = type == RPC_FRAME_MESSAGE ? read_u64(body) : 0;
	struct rpc_message message;
	bool is_new;

	if (body->failed || acknowledged > session->written || number > session->received)
		return false;
	for (struct kept_message *kept; (kept = take_below(session, acknowledged));)
		free(kept);
	if (type != RPC_FRAME_MESSAGE || !rpc_message_read(&message, body->rest))
		return type == RPC_FRAME_ACK;
	is_new = number == session->received;
	session->received += is_new;
	acknowledge_if_due(session, body->rest.size);
	if (is_new)
		session->on_message(session, &message);
	return true;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	struct session *session = connection->owner;

	session->connection = NULL;
	session->on_broken(session, error);
}

void session_disconnect(struct session *session)
{
	if (session->connection)
		session->connection->transport->close(session->connection);
	session->connection = NULL;
}

void session_attach(struct session *session, struct rpc_connection *connection)
{
	struct kept_message *kept;

	session_disconnect(session);
	*connection = (struct rpc_connection){ connection->transport, RPC_MAX_FRAME,
					       session_on_frame, on_closed, session };
	session->connection = connection;
	STAILQ_FOREACH(kept, &session->kept, in_order)
		write_out(session, kept);
}

void session_export(const struct session *session, struct writer *messages)
{
	const struct kept_message *kept;

	STAILQ_FOREACH(kept, &session->kept, in_order) {
		write_u64(messages, kept->number);
		write_bytes(messages, (struct bytes){ kept->frame + NUMBERS_SIZE,
						      kept->size - NUMBERS_SIZE });
	}
}

void session_import(struct session *session, struct bytes messages)
{
	struct reader reader = reader_of(messages);

	while (reader.rest.size && !reader.failed) {
		const uint64_t number = read_u64(&reader);
		const struct bytes bytes = read_bytes(&reader);
		struct rpc_message message;

		if (number == session->received && rpc_message_read(&message, bytes)) {
			session->received++;
			session->on_message(session, &message);
		}
	}
}

bool session_is_flushed(const struct session *session)
{
	return session->connection &&
	       session->connection->transport->is_flushed(session->connection);
}

void session_close(struct session *session,
		   void (*on_unsent)(struct session *session, const struct rpc_message *message))
{
	struct rpc_message message;

	session_disconnect(session);
	for (struct kept_message *kept; (kept = take_below(session, UINT64_MAX));) {
		const struct bytes bytes = { kept->frame + NUMBERS_SIZE,
					     kept->size - NUMBERS_SIZE };

		if (on_unsent && kept->number >= session->written &&
		    rpc_message_read(&message, bytes))
			on_unsent(session, &message);
		free(kept);
	}
}
