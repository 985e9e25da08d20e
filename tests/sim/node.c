#include "node.h"

#include <string.h>

#include "arena.h"
#include "faults.h"
#include "launcher.h"
#include "network/cut.h"
#include "network/sideband.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "system/thread.h"

struct node *running_node;

static void on_sideband(void *node, dconn_node to, const void *data, size_t size)
{
	sideband_send(node, &scene.nodes[to], data, size);
}

static void on_message(void *context, dconn_node from, const void *data, size_t size)
{
	struct node *node = context;

	CHECK(node->on_message, "n%u got a message that n%u never sent", node->id, from);
	node->on_message(node, from, data, size);
}

static void on_unreachable(void *context, dconn_node peer_id, const char *why)
{
	struct node *node = context, *peer = &scene.nodes[peer_id];

	TRACE("n%u gives up n%u: %s", node->id, peer_id, why);
	CHECK(!node->given_up[peer_id], "n%u gave up n%u twice", node->id, peer_id);
	CHECK(faults_have_begun(), "n%u gave up n%u before any fault: %s", node->id, peer_id, why);
	CHECK(!scene.fallback || nodes_are_parted(node, peer),
	      "n%u gave up n%u, which the relay reaches: %s", node->id, peer_id, why);
	node->given_up[peer_id] = true;
	tallies[TALLY_UNREACHABLE]++;
	launcher_tell(peer, node);
}

static void on_fallback(void *context, dconn_node peer, const char *backend, const char *why)
{
	const struct node *node = context;

	TRACE("n%u falls back to %s for n%u: %s", node->id, backend, peer, why);
	tallies[strcmp(backend, "relay") == 0 ? TALLY_RELAYS : TALLY_FALLBACKS]++;
}

static struct dconn_options *options_for(struct node *node)
{
	static const uint8_t secret[DCONN_SECRET_SIZE] = "simulated";
	struct dconn_options *options =
		or_fail(dconn_options_create(node->id, scene.node_count, secret, node));

	dconn_options_on_sideband(options, on_sideband);
	dconn_options_on_message(options, on_message);
	dconn_options_on_unreachable(options, on_unreachable);
	dconn_options_on_fallback(options, on_fallback);
	dconn_options_set_fallback(options, scene.fallback);
	dconn_options_set_pool_threshold(options, scene.pool_threshold);
	CHECK_OK(dconn_options_set_backends(options, scene.backends));
	CHECK_OK(dconn_options_set_backend_dir(options, "simulated"));
	CHECK_OK(dconn_options_set_connect_timeout(options, scene.connect_seconds));
	return options;
}

void node_open(struct node *node)
{
	struct dconn_options *options;
	struct dconn_error error;

	node->given_up = arena_allocate(scene.node_count, sizeof(*node->given_up));
	node->told_gone = arena_allocate(scene.node_count, sizeof(*node->told_gone));
	node->sideband_due = arena_allocate(scene.node_count, sizeof(*node->sideband_due));
	node->clock_offset = random_between(SECOND, 1000000 * SECOND);
	running_node = node;
	options = options_for(node);
	CHECK(dconn_open(options, &node->dc, &error) == DCONN_OK, "n%u: %s", node->id, error.text);
	dconn_options_destroy(options);
}

void node_crash(struct node *node, enum life how)
{
	node->life = how;
	running_node = node;
	threads_abandon_programs(node);
	dconn_close(node->dc);
	node->dc = NULL;
	threads_release(node);
}

bool nodes_are_parted(const struct node *a, const struct node *b)
{
	return !node_is_alive(a) || !node_is_alive(b) || a->given_up[b->id] || b->given_up[a->id];
}

bool nodes_may_stay_apart(const struct node *a, const struct node *b)
{
	return nodes_are_parted(a, b) || (!scene.fallback && cuts_part_for_good(a, b));
}
