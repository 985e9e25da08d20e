#include "cmd/bench/common/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "cmd/bench/common/report.h"
#include "cmd/bench/common/star.h"
#include "cmd/bench/common/world.h"
#include "config/backend_options.h"

static struct {
	pthread_mutex_t lock; /* the star's thread reads the rest under it */
	uint32_t serial;      /* to recognise a late message for an earlier team */
	const struct team_plan *plan;
	struct team_node *nodes; /* `dc` is NULL for those of other ranks */
} team = { .lock = PTHREAD_MUTEX_INITIALIZER };

static uint32_t rank_of(dconn_node node)
{
	return team.plan->ranks ? team.plan->ranks[node] : node;
}

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	struct writer message = { 0 };

	write_u32(&message, team.serial);
	write_u32(&message, to);
	write_raw(&message, data, size);
	star_send(rank_of(to), &message);
}

static void on_message(struct reader *message)
{
	const uint32_t serial = read_u32(message), node = read_u32(message);

	pthread_mutex_lock(&team.lock);
	if (team.nodes && serial == team.serial && node < team.plan->nodes && team.nodes[node].dc)
		world_check(dconn_sideband_input(team.nodes[node].dc, message->rest.data,
						 message->rest.size),
			    "take a message from the sideband");
	pthread_mutex_unlock(&team.lock);
}

static void on_unreachable(void *context, dconn_node node, const char *why)
{
	world_fail("cannot reach rank %u (%s)", rank_of(node), why);
}

static void on_fallback(void *context, dconn_node node, const char *backend, const char *why)
{
	static atomic_bool told;

	if (world.rank == 0 && !atomic_exchange(&told, true))
		say("measuring %s, because a better backend failed (%s)", backend, why);
}

dconn_status team_configure(struct dconn_options *options, const struct settings *settings,
			    bool simulated)
{
	struct own_address own = OWN_ADDRESS_LOOPBACK;

	if (!simulated && !own_address_of_task(&own, settings, NULL))
		return DCONN_EINVAL;
	return backend_options_set(options, settings, &own);
}

static void open_node(struct team_node *node, const struct team_plan *plan)
{
	struct dconn_options *options =
		must(dconn_options_create(node->id, plan->nodes, star_secret(), node));
	struct dconn_error error;

	dconn_options_on_sideband(options, on_sideband);
	dconn_options_on_message(options, plan->on_message);
	dconn_options_on_unreachable(options, on_unreachable);
	dconn_options_on_fallback(options, on_fallback);
	if (plan->without_pool)
		dconn_options_set_pool_threshold(options, SIZE_MAX);
	world_check(team_configure(options, &world.settings, world.simulated),
		    "apply the settings");
	if (dconn_open(options, &node->dc, &error) != DCONN_OK)
		world_fail("no usable backend (%s)", error.text);
	dconn_options_destroy(options);
}

void team_open(const struct team_plan *plan)
{
	pthread_mutex_lock(&team.lock);
	team.serial++;
	team.plan = plan;
	team.nodes = must(calloc(plan->nodes, sizeof(*team.nodes)));
	for (dconn_node id = 0; id < plan->nodes; id++) {
		team.nodes[id].id = id;
		if (rank_of(id) == world.rank)
			open_node(&team.nodes[id], plan);
	}
	pthread_mutex_unlock(&team.lock);
	world_fence();
}

static void close_node(struct dconn *dc)
{
	for (dconn_node peer = 0; world.rank == 0 && peer < team.plan->nodes; peer++) {
		const char *backend = dconn_peer_backend(dc, peer);

		if (backend)
			report_backend(backend);
	}
	dconn_close(dc);
}

/* The sideband is cut first, so that no node takes the closing of another for a failure. */
void team_close(void)
{
	struct team_node *nodes = team.nodes;

	world_fence();
	pthread_mutex_lock(&team.lock);
	team.nodes = NULL;
	pthread_mutex_unlock(&team.lock);
	world_fence();
	for (dconn_node id = 0; id < team.plan->nodes; id++)
		if (nodes[id].dc)
			close_node(nodes[id].dc);
	free(nodes);
}

struct dconn *team_instance(dconn_node node)
{
	return team.nodes[node].dc;
}

void team_start(void)
{
	star_open(on_message);
}
