/* An agent's or a monitor's session with the head: dials, joins, and dials again. One thread. */
#ifndef DCONN_RPC_CLIENT_H
#define DCONN_RPC_CLIENT_H

#include "job/auth.h"
#include "rpc/session.h"

struct client;

struct client_plan {
	struct event_base *events;
	const struct rpc_transport *transport;
	const struct auth *auth;
	enum role role;
	unsigned limit_ms; /* how long dials may fail */

	/* Before each dial, until the first welcome. It may change the credential. May be NULL. */
	void (*renew_credential)(struct client *client);
	/* The first welcome. The secret lasts for the call. May be NULL. */
	void (*on_joined)(struct client *client, const struct welcome *welcome);
	void (*on_message)(struct session *session, struct rpc_message *message);
	/* Dials have failed for that long. It goes on trying, unless this closes it. */
	void (*on_down)(struct client *client);
	bool ends_when_refused; /* once nothing listens, it is down: the other end has exited */
};

/* Part of its owner, who only reads it, and sends with session_send(). */
struct client {
	struct session session;
	struct client_plan plan;
	struct event *redial;
	uint64_t hellos;
	unsigned failures, refusals; /* since the last welcome */
	/*
	 * The time that those failures took, less our own pauses. Resets have a sum and a limit of
	 * their own, so that they do not make a cut before them seem longer.
	 */
	uint64_t failing_ms, reset_ms;
	uint64_t dialled_ms;
	bool has_joined, is_welcome; /* ever, and on this connection */
	bool is_down;
	int error;                  /* of the last connection */
	struct dconn_error refusal; /* why the head refused our last credential; else empty */
};

/* The first dial is made from the loop. The session may have messages already. */
void client_open(struct client *client, const struct client_plan *plan);
/* For one that is down: it dials at once, and is down again if that fails. */
void client_retry(struct client *client);
/* Stops dialling. The session keeps its messages for the next client_open(). */
void client_disconnect(struct client *client);
/* Harmless for one that was never opened. */
void client_close(struct client *client);

#endif
