#include "cmd/bench/common/hub.h"

#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/bench/common/world.h"
#include "net/listener.h"
#include "net/socket.h"
#include "util/process.h"

#define JOIN_SIZE (sizeof(uint32_t) + sizeof(struct hub_proof))

struct client {
	struct pending_connection pending;
	struct channel channel;
	bool admitted;
};

static struct {
	struct event_base *events;
	const uint8_t *secret;
	struct listener *listener;
	struct client **clients; /* by rank; each is set once, and kept until the end */
} hub;

struct hub_proof hub_proof_for(const uint8_t secret[DCONN_SECRET_SIZE], enum sideband_type type,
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

static bool admit(struct client *client, uint32_t rank, struct reader *body)
{
	struct hub_proof welcome;

	if (!hub_proof_holds(body, hub_proof_for(hub.secret, SIDEBAND_JOIN, rank)) ||
	    hub.clients[rank])
		return false;
	listener_admit(&client->pending);
	hub.clients[rank] = client;
	client->admitted = true;
	client->channel.most_body = MAX_MESSAGE;
	welcome = hub_proof_for(hub.secret, SIDEBAND_WELCOME, rank);
	channel_send(&client->channel, SIDEBAND_WELCOME,
		     (struct bytes){ welcome.bytes, sizeof(welcome.bytes) });
	return true;
}

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	struct client *client = CONTAINER_OF(channel, struct client, channel);
	const uint32_t rank = read_below(body, world.size);

	if (!client->admitted)
		return type == SIDEBAND_JOIN && admit(client, rank, body);
	if (type != SIDEBAND_ROUTE || body->failed || !hub.clients[rank])
		return false;
	channel_send(&hub.clients[rank]->channel, SIDEBAND_ROUTE, body->rest);
	return true;
}

static void close_client(struct client *client)
{
	listener_admit(&client->pending);
	channel_close(&client->channel);
	free(client);
}

static void on_closed(struct channel *channel, const char *why)
{
	struct client *client = CONTAINER_OF(channel, struct client, channel);

	if (!client->admitted)
		close_client(client);
}

static void evict(struct pending_connection *pending)
{
	close_client(CONTAINER_OF(pending, struct client, pending));
}

static struct pending_connection *arrive(void *owner, int fd)
{
	struct client *client = calloc(1, sizeof(*client));

	if (!client) {
		close(fd);
		return NULL;
	}
	client->channel = (struct channel){ NULL, JOIN_SIZE, on_message, on_closed };
	if (channel_open(&client->channel, hub.events, fd))
		return &client->pending;
	free(client);
	return NULL;
}

uint16_t hub_open(struct event_base *events, const uint8_t secret[DCONN_SECRET_SIZE])
{
	struct dconn_error error;
	struct in6_addr loopback;
	uint16_t port;
	int fd;

	allow_all_descriptors();
	ip_parse("127.0.0.1", &loopback);
	fd = net_listen(world.simulated ? &loopback : NULL, (struct port_range){ 0 }, &port,
			&error);
	if (fd < 0)
		world_fail("%s", error.text);
	hub.events = events;
	hub.secret = secret;
	hub.clients = must(calloc(world.size, sizeof(struct client *)));
	hub.listener = must(listener_open(events, fd, world.size, arrive, evict, NULL));
	return port;
}

void hub_close(void)
{
	listener_close(hub.listener);
	for (uint32_t rank = 0; rank < world.size; rank++)
		if (hub.clients[rank])
			close_client(hub.clients[rank]);
	free(hub.clients);
}
