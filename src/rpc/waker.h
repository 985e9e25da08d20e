/*
 * Has a client dial again when the head's messages do not reach it. One thread.
 *
 * A client that has nothing to send never learns that its connection was cut, or reset at the
 * head's end only. And after a cut, the head's TCP may wait as long again before it retries. So
 * while messages are stuck, the head sends a datagram with the connection's token. An idle session,
 * and a healthy one, get none.
 */
#ifndef DCONN_RPC_WAKER_H
#define DCONN_RPC_WAKER_H

#include "rpc/session.h"

/* Part of a session's owner, who sets the first three fields for each new connection. */
struct wake_target {
	const struct session *session; /* NULL while there is nobody to wake */
	struct endpoint endpoint;
	struct wake_token token;

	LIST_ENTRY(wake_target) in_waker;
	bool is_listed;
};

struct waker {
	const struct rpc_transport *transport;
	struct event *round;
	LIST_HEAD(, wake_target) targets; /* those with messages that may not have arrived */
};

void waker_open(struct waker *waker, struct event_base *events,
		const struct rpc_transport *transport);
void waker_close(struct waker *waker);
/* Call it after each send. The target must outlast the waker. */
void waker_on_sent(struct waker *waker, struct wake_target *target);

#endif
