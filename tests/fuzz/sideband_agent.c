/*
 * An agent's uplink, once it has joined. An input is one message from the head: a type and a body.
 *
 * The rest of an agent needs libpmix, and lives as long as its process. So this file stands in for
 * it, and checks what it is handed.
 */
#include <event2/event.h>

#include "agent/core/agent.h"
#include "agent/core/council.h"
#include "agent/core/losses.h"
#include "agent/core/mesh.h"
#include "agent/core/timings.h"
#include "agent/core/uplink.h"
#include "agent/data/dmodex.h"
#include "agent/local/tasks.h"
#include "agent/services.h"
#include "common/layouts.h"
#include "common/world.h"
#include "parts.h"
#include "rpc/channel.h"
#include "util/io.h"

#define NODES 3
#define RANKS 6

INSTEAD_OF(channel_open);
REAL(channel_open);
INSTEAD_OF(endpoint_of_socket);
INSTEAD_OF(net_dial);

static struct {
	struct channel *channel;
	int head_fd;
	unsigned calls; /* to the rest of the agent */
} test;

int instead_of_net_dial(const struct endpoint *endpoint)
{
	int pair[2];

	world_connect(pair);
	test.head_fd = pair[1];
	return pair[0];
}

bool instead_of_endpoint_of_socket(int fd, struct endpoint *endpoint)
{
	*endpoint = (struct endpoint){ IN6ADDR_LOOPBACK_INIT, 1 };
	return true;
}

bool instead_of_channel_open(struct channel *channel, struct event_base *events, int fd)
{
	if (events == agent.events)
		test.channel = channel;
	return real_channel_open(channel, events, fd);
}

void mesh_open(const uint8_t secret[DCONN_SECRET_SIZE], const struct in6_addr *local_ip)
{
}

void timings_mark(enum moment moment)
{
}

void mesh_fail(const struct ending *why)
{
	violated("the agent joins", __FILE__, __LINE__);
}

void mesh_on_sideband(dconn_node from, struct bytes bytes)
{
	free(bytes_copy(bytes));
	test.calls++;
}

void mesh_on_node_gone(dconn_node node)
{
	test.calls++;
}

void fetch_on_rank_gone(uint32_t id)
{
	test.calls++;
}

void tasks_terminate(void)
{
	test.calls++;
}

void tasks_kill(void)
{
	test.calls++;
}

void post_on_letter(const struct letter *letter)
{
	require(letter->kind < POST_KINDS && letter->status < POST_STATUSES);
	free(bytes_copy(letter->body));
	test.calls++;
}

void post_on_uplink_lost(void)
{
	violated("the uplink stays", __FILE__, __LINE__);
}

void council_on_convene(bool convened)
{
	test.calls++;
}

static void require_in_layout(struct loss loss)
{
	require(loss.id < (loss.is_node ? NODES : RANKS));
}

void council_on_testimony(struct loss loss)
{
	require_in_layout(loss);
	test.calls++;
}

void council_on_decision(const struct decision *decision)
{
}

void losses_apply(const struct decision *decision)
{
	require(decision->count <= LOSSES_PER_DECISION);
	for (uint32_t i = 0; i < decision->count; i++)
		require_in_layout(decision->losses[i]);
	test.calls++;
}

/* Not by the socket, since a message that is refused would close the uplink for good. */
static bool is_taken(struct bytes message)
{
	struct reader body = reader_of(message);
	const enum sideband_type type = read_u8(&body);
	struct writer answers = { 0 };
	bool taken;

	test.calls = 0;
	taken = test.channel->on_message(test.channel, type, &body);
	require(test.calls <= (taken ? 1U : 0U));
	world_turn(agent.events);
	read_all(test.head_fd, &answers);
	writer_free(&answers);
	return taken;
}

static void prepare(void)
{
	static const uint8_t secret[DCONN_SECRET_SIZE];
	struct writer welcome = { 0 };

	agent.job.layout = layout_finished(NODES, RANKS);
	agent.job.auth.head_key.bytes[0] = 9; /* Curve25519's base point */
	agent.settings.connect_timeout = 1;
	agent.settings.head_links = NODES;
	agent.events = must(event_base_new());
	uplink_start();
	world_turn(agent.events);
	write_u8(&welcome, SIDEBAND_WELCOME);
	secret_wrap(secret, &agent.job.auth.node_key, &welcome);
	require(test.channel && is_taken(writer_bytes(&welcome)) && uplink_closes_with_agent());
	writer_free(&welcome);
}

static void run(struct bytes input)
{
	is_taken(input);
}

static void sow_message(enum sideband_type type, struct writer *body)
{
	struct writer seed = { 0 };

	write_u8(&seed, (uint8_t)type);
	write_raw(&seed, writer_bytes(body).data, writer_bytes(body).size);
	writer_free(body);
	require(is_taken(writer_bytes(&seed)));
	sow(&seed);
}

static void make_seeds(void)
{
	static const enum sideband_type plain[] = { SIDEBAND_ROUTE,     SIDEBAND_NODE_GONE,
						    SIDEBAND_RANK_GONE, SIDEBAND_KILL,
						    SIDEBAND_PING,      SIDEBAND_CONVENE };
	const struct decision decision = { 1,
					   2,
					   { { true, false, NODES - 1 }, { .id = RANKS - 1 } } };
	struct writer body = { 0 };

	for (size_t i = 0; i < COUNT_OF(plain); i++) {
		write_u32(&body, 1);
		sow_message(plain[i], &body);
	}
	loss_write(decision.losses[0], &body);
	sow_message(SIDEBAND_TESTIMONY, &body);
	decision_write(&decision, &body);
	sow_message(SIDEBAND_DECISION, &body);
	letter_write(&(struct letter){ .from.id = 1, .body = BYTES(1) }, &body);
	sow_message(SIDEBAND_POST, &body);
}

const struct part sideband_agent = { run, make_seeds, prepare };
