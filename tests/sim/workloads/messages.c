/*
 * Nodes send to a few partners, from their own threads and from callbacks, and disconnect and flush
 * in between. Each message must arrive once, whole and in order, unless the two nodes are parted.
 */
#include "arena.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"
#include "util/wire.h"
#include "workloads/workload.h"

#define PARTNERS 3
/* More than one piece of the relay's. */
#define LARGEST_SIZE 70000

/* Counts of the messages from one node to another. */
struct flow {
	uint32_t sent, received;
	uint32_t flushing,
		flushed; /* sent before the latest flush; and before one that succeeded */
};

static struct flow *flows;
static unsigned steps;

static struct flow *flow_of(dconn_node from, dconn_node to)
{
	return &flows[from * scene.node_count + to];
}

static uint64_t key_of(dconn_node from, dconn_node to, uint32_t number)
{
	return mix(mix(mix(scene.calm, from), to), number);
}

/* All but an empty message begin with their number. */
static size_t size_of(uint64_t key)
{
	if (key % 16 == 0)
		return 0;
	return key % 512 == 1 ? LARGEST_SIZE : sizeof(uint32_t) + key / 16 % 200;
}

static void send_next(struct node *node, const struct node *peer)
{
	static uint8_t data[LARGEST_SIZE];
	struct flow *flow = flow_of(node->id, peer->id);
	const uint64_t key = key_of(node->id, peer->id, flow->sent);
	const size_t size = size_of(key);
	dconn_status status;

	store_u32(data, flow->sent);
	if (size)
		pattern_fill(key, data + sizeof(uint32_t), size - sizeof(uint32_t));
	status = dconn_send(node->dc, peer->id, data, size);
	TRACE("n%u sends number %u to n%u: %s", node->id, flow->sent, peer->id,
	      dconn_status_text(status));
	if (status == DCONN_OK)
		flow->sent++;
	else
		CHECK(status == DCONN_EUNREACH && nodes_are_parted(node, peer),
		      "n%u cannot send to n%u: %s", node->id, peer->id, dconn_status_text(status));
}

static void on_message(struct node *node, dconn_node from, const uint8_t *data, size_t size)
{
	struct flow *flow = flow_of(from, node->id);
	const uint64_t key = key_of(from, node->id, flow->received);
	const uint32_t number = size >= sizeof(uint32_t) ? load_u32(data) : flow->received;

	TRACE("n%u gets number %u from n%u", node->id, number, from);
	CHECK(number == flow->received, "n%u got message %u from n%u, where %u was next", node->id,
	      number, from, flow->received);
	CHECK(number < flow->sent && size == size_of(key) &&
		      (!size ||
		       pattern_matches(key, data + sizeof(uint32_t), size - sizeof(uint32_t))),
	      "n%u got a message from n%u that is not its number %u", node->id, from, number);
	flow->received++;
	tallies[TALLY_MESSAGES]++;
	if (random_one_in(4))
		send_next(node, &scene.nodes[from]);
}

/* A flush says nothing of a peer that had failed before it. */
static void flush(struct node *node)
{
	const unsigned timeout_ms = random_timeout_ms();
	struct call call;
	dconn_status status;

	for (dconn_node to = 0; to < scene.node_count; to++)
		flow_of(node->id, to)->flushing = flow_of(node->id, to)->sent;
	TRACE("n%u flushes, for %u ms", node->id, timeout_ms);
	call_begin(&call);
	status = call_await(&call, dconn_flush(node->dc, timeout_ms, call_end, &call), "a flush");
	TRACE("n%u has flushed: %s", node->id, dconn_status_text(status));
	if (status != DCONN_OK)
		return;
	tallies[TALLY_FLUSHES]++;
	for (dconn_node to = 0; to < scene.node_count; to++)
		if (!nodes_are_parted(node, &scene.nodes[to]))
			flow_of(node->id, to)->flushed = flow_of(node->id, to)->flushing;
}

static void take_step(struct node *node, const struct node *peer)
{
	if (random_one_in(12)) {
		TRACE("n%u disconnects from n%u", node->id, peer->id);
		CHECK_OK(dconn_disconnect(node->dc, peer->id));
	} else if (random_one_in(12)) {
		TRACE("n%u connects to n%u", node->id, peer->id);
		CHECK_OK(dconn_connect(node->dc, peer->id));
	} else if (random_one_in(12)) {
		flush(node);
	} else {
		do
			send_next(node, peer);
		while (random_one_in(2));
	}
}

static void run_sender(void *argument)
{
	struct node *node = argument;
	const struct node *partners[PARTNERS];

	for (unsigned i = 0; i < PARTNERS; i++)
		partners[i] = scene_random_peer(node);
	for (unsigned step = 0; step < steps; step++) {
		take_step(node, partners[random_below(PARTNERS)]);
		program_dawdle(steps);
	}
}

static void start(void)
{
	flows = arena_allocate((size_t)scene.node_count * scene.node_count, sizeof(*flows));
	steps = (unsigned)random_between(1, 4 + 100 / scene.node_count);
	for (struct node *node = scene.nodes; node < scene.nodes + scene.node_count; node++) {
		node->on_message = on_message;
		thread_create(node, run_sender, node);
	}
}

static void check_flow(const struct node *from, const struct node *to)
{
	const struct flow *flow = flow_of(from->id, to->id);

	CHECK(flow->received == flow->sent || nodes_are_parted(from, to),
	      "n%u got only %u of the %u messages from n%u", to->id, flow->received, flow->sent,
	      from->id);
	CHECK(flow->received >= flow->flushed || !node_is_alive(to),
	      "n%u got only %u of the %u messages that n%u had flushed", to->id, flow->received,
	      flow->flushed, from->id);
}

static void check(void)
{
	for (dconn_node from = 0; from < scene.node_count; from++)
		for (dconn_node to = 0; to < scene.node_count; to++)
			check_flow(&scene.nodes[from], &scene.nodes[to]);
}

const struct workload messages_workload = { start, check };
