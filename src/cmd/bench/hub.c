#include "cmd/bench/hub.h"

#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/bench/world.h"
#include "net/listener.h"
#include "net/socket.h"
#include "util/process.h"

#define JOIN_SIZE (sizeof(uint32_t) + sizeof(struct hub_proof))

struct caller {
	struct pending_connection guest;
	struct channel channel;
	bool seated;
};

static struct {
	struct event_base *events;
	const uint8_t *secret;
	struct listener *lobby;
	struct caller **seats; /* by rank. A seat is taken once, and kept until the end */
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

static bool seat(struct caller *caller, uint32_t rank, struct reader *body)
{
	struct hub_proof welcome;

	if (!hub_proof_holds(body, hub_proof_for(hub.secret, SIDEBAND_JOIN, rank)) ||
	    hub.seats[rank])
		return false;
	listener_admit(&caller->guest);
	hub.seats[rank] = caller;
	caller->seated = true;
	caller->channel.most_body = MAX_LETTER;
	welcome = hub_proof_for(hub.secret, SIDEBAND_WELCOME, rank);
	channel_send(&caller->channel, SIDEBAND_WELCOME,
		     (struct bytes){ welcome.bytes, sizeof(welcome.bytes) });
	return true;
}

static bool on_message(struct channel *channel, enum sideband_type type, struct reader *body)
{
	struct caller *caller = CONTAINER_OF(channel, struct caller, channel);
	const uint32_t rank = read_below(body, world.size);

	if (!caller->seated)
		return type == SIDEBAND_JOIN && seat(caller, rank, body);
	if (type != SIDEBAND_ROUTE || body->failed || !hub.seats[rank])
		return false;
	channel_send(&hub.seats[rank]->channel, SIDEBAND_ROUTE, body->rest);
	return true;
}

static void dismiss(struct caller *caller)
{
	listener_admit(&caller->guest);
	channel_close(&caller->channel);
	free(caller);
}

static void on_closed(struct channel *channel, const char *why)
{
	struct caller *caller = CONTAINER_OF(channel, struct caller, channel);

	if (!caller->seated)
		dismiss(caller);
}

static void evict(struct pending_connection *guest)
{
	dismiss(CONTAINER_OF(guest, struct caller, guest));
}

static struct pending_connection *arrive(void *owner, int fd)
{
	struct caller *caller = calloc(1, sizeof(*caller));

	if (!caller) {
		close(fd);
		return NULL;
	}
	caller->channel = (struct channel){ NULL, JOIN_SIZE, on_message, on_closed };
	if (channel_open(&caller->channel, hub.events, fd))
		return &caller->guest;
	free(caller);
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
	hub.seats = must(calloc(world.size, sizeof(struct caller *)));
	hub.lobby = must(listener_open(events, fd, world.size, arrive, evict, NULL));
	return port;
}

void hub_close(void)
{
	listener_close(hub.lobby);
	for (uint32_t rank = 0; rank < world.size; rank++)
		if (hub.seats[rank])
			dismiss(hub.seats[rank]);
	free(hub.seats);
}
