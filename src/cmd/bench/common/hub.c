#include "cmd/bench/common/hub.h"

#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/bench/common/world.h"
#include "net/socket.h"
#include "util/process.h"

#define JOIN_SIZE (sizeof(uint32_t) + sizeof(struct hub_proof))

static struct {
	struct port_plan port;
	const uint8_t *secret;
	struct listener *listener;
	struct rpc_connection *
		*clients; /* by rank; NULL before it is admitted, and once it closes */
} hub;

struct hub_proof hub_proof_for(const uint8_t secret[DCONN_SECRET_SIZE], enum rpc_frame type,
			       uint32_t rank)
{
	const uint32_t claim[] = { htobe32(type), htobe32(rank) };
	struct hub_proof proof;

	crypto_generichash(proof.bytes, sizeof(proof.bytes), (const uint8_t *)claim, sizeof(claim),
			   secret, DCONN_SECRET_SIZE);
	return proof;
}

bool hub_proof_holds(struct reader *body, struct hub_proof expected)
{
	struct hub_proof given;

	read_raw(body, &given, sizeof(given));
	return reader_done(body) && sodium_memcmp(&given, &expected, sizeof(given)) == 0;
}

/* The owner of a connection is its place in hub.clients, once it is admitted. */
static bool admit(struct rpc_connection *connection, uint32_t rank, struct reader *body)
{
	const struct hub_proof welcome = hub_proof_for(hub.secret, RPC_FRAME_WELCOME, rank);

	if (!hub_proof_holds(body, hub_proof_for(hub.secret, RPC_FRAME_HELLO, rank)) ||
	    hub.clients[rank])
		return false;
	hub.clients[rank] = connection;
	connection->owner = &hub.clients[rank];
	connection->max_frame = MAX_MESSAGE;
	tcp_transport.pause(connection, false);
	tcp_transport.send(connection, RPC_FRAME_WELCOME,
			   (struct bytes){ welcome.bytes, sizeof(welcome.bytes) });
	return true;
}

static bool on_frame(struct rpc_connection *connection, enum rpc_frame type, struct reader *body)
{
	const uint32_t rank = read_below(body, world.size);

	if (!connection->owner)
		return type == RPC_FRAME_HELLO && admit(connection, rank, body);
	if (type != RPC_FRAME_MESSAGE || body->failed)
		return false;
	if (hub.clients[rank])
		tcp_transport.send(hub.clients[rank], RPC_FRAME_MESSAGE, body->rest);
	return true;
}

static void on_closed(struct rpc_connection *connection, int error)
{
	struct rpc_connection **place = connection->owner;

	if (place)
		*place = NULL;
}

static void on_accept(void *unused, struct rpc_connection *connection)
{
	*connection =
		(struct rpc_connection){ &tcp_transport, JOIN_SIZE, on_frame, on_closed, NULL };
}

uint16_t hub_open(struct event_base *events, const uint8_t secret[DCONN_SECRET_SIZE])
{
	static struct in6_addr loopback;
	struct dconn_error error;
	uint16_t port;

	allow_all_descriptors();
	ip_parse("127.0.0.1", &loopback);
	hub.port = (struct port_plan){ events, world.simulated ? &loopback : NULL,
				       .expected = world.size, .on_accept = on_accept };
	hub.secret = secret;
	hub.clients = must(calloc(world.size, sizeof(struct rpc_connection *)));
	hub.listener = tcp_transport.listen(&hub.port, &port, &error);
	if (!hub.listener)
		world_fail("%s", error.text);
	return port;
}

void hub_close(void)
{
	tcp_transport.stop_listening(hub.listener);
	for (uint32_t rank = 0; rank < world.size; rank++)
		if (hub.clients[rank])
			tcp_transport.close(hub.clients[rank]);
	free(hub.clients);
}
