/*
 * The messages between two processes, which outlast any one connection. Each is numbered, and kept
 * until the peer has acknowledged it. A new connection replays what is kept, and the receiver skips
 * what it has had, so nothing is lost or repeated. An idle session sends nothing. One thread.
 */
#ifndef DCONN_RPC_SESSION_H
#define DCONN_RPC_SESSION_H

#include <sys/queue.h>

#include "rpc/message.h"
#include "rpc/transport.h"

/* Once this much is kept, requests are refused with RPC_NO_ROOM. */
#define SESSION_MAX_FOR_REQUESTS (UINT64_C(64) << 20)
/* Beyond this every message is, and the owner ends the step. It has room for a relayed fence. */
#define SESSION_MAX_KEPT (UINT64_C(4) << 30)

/* Part of its owner, who sets the two functions, and leaves the rest 0. */
struct session {
	/* The message lasts for the call. It must not close this session. */
	void (*on_message)(struct session *session, struct rpc_message *message);
	/* Its connection has ended. `error` is an errno, or 0 if the peer has closed it. */
	void (*on_broken)(struct session *session, int error);

	struct rpc_connection *connection; /* NULL while there is none */
	STAILQ_HEAD(, kept_message) kept;
	uint64_t kept_bytes;
	uint64_t sent, written, received; /* counts; `written` went to some connection */
	size_t unacknowledged_bytes;      /* of those received */
};

/* Takes the connection, in place of the last one, and replays to it. */
void session_attach(struct session *session, struct rpc_connection *connection);
/* Now, or once there is a connection. */
enum rpc_status session_send(struct session *session, const struct rpc_message *message);
/* Closes the connection, with no callback. */
void session_disconnect(struct session *session);
/* Writes what is kept, for the peer's session_import(), which skips what it has had. */
void session_export(const struct session *session, struct writer *messages);
void session_import(struct session *session, struct bytes messages);
/* Whether all that was sent has left this process. */
bool session_is_flushed(const struct session *session);
/*
 * Closes the connection, with no callback, and frees what is kept. `on_unsent`, unless it is NULL,
 * gets each message that never went to a connection.
 */
void session_close(struct session *session,
		   void (*on_unsent)(struct session *session, const struct rpc_message *message));

/* The connection's on_frame, for an owner that takes the first frame itself. */
bool session_on_frame(struct rpc_connection *connection, enum rpc_frame type, struct reader *body);

#endif
