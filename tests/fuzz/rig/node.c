/* Opens and closes an instance, and gives it the steps of a script. */
#include "node.h"

#include "../common/world.h"
#include "lib/core/instance.h"

INSTEAD_OF(instance_is_progress_thread);

static struct node star;

/* There is no other thread, so each call is as if from a callback. */
bool instead_of_instance_is_progress_thread(const struct dconn *dc)
{
	return true;
}

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	const struct node *node = context;

	require(to < NODES && to != node->id);
	scene_post(to, NOTICE, node->id, (struct bytes){ data, size });
}

static void on_message(void *context, dconn_node from, const void *data, size_t size)
{
	struct node *node = context;

	require(from < NODES && from != node->id && data);
	ledger_strike(node->ledger, from, (struct bytes){ data, size });
	node->successes++;
}

static void on_unreachable(void *context, dconn_node peer, const char *why)
{
	struct node *node = context;

	require(peer < NODES && !node->unreachable[peer]);
	require(strlen(why) <= (size_t)2 * DCONN_MAX_ADDRESS);
	node->unreachable[peer] = true;
}

static void on_fallback(void *context, dconn_node peer, const char *backend, const char *why)
{
	require(peer < NODES && strlen(backend) > 0 && strlen(why) < sizeof(struct dconn_error));
}

void node_open(struct node *node, dconn_node id, uint8_t flags)
{
	static const uint8_t secret[DCONN_SECRET_SIZE] = { 1 };
	struct dconn_options *options = dconn_options_create(id, NODES, secret, node);

	*node = (struct node){ .id = id, .flags = flags, .ledger = ledger_create() };
	TAILQ_INIT(&node->accesses);
	require(options);
	dconn_options_on_sideband(options, on_sideband);
	dconn_options_on_message(options, on_message);
	dconn_options_on_unreachable(options, on_unreachable);
	dconn_options_on_fallback(options, on_fallback);
	dconn_options_set_fallback(options, flags & FALLBACK);
	dconn_options_set_pool_threshold(options, SIZE_MAX);
	require(dconn_options_set_connect_timeout(options, 2) == DCONN_OK);
	require(dconn_options_set_backends(options, flags & ONE_SIDED_FIRST ? "one" : "two") ==
		DCONN_OK);
	world_swap_draws(0);
	require(dconn_open(options, &node->dc, NULL) == DCONN_OK);
	dconn_options_destroy(options);
	node->program = program_start(node);
	node->quorum = quorum_create(node);
	node->draws = world_swap_draws(0);
}

void node_turn(struct node *node)
{
	world_swap_draws(node->draws);
	world_turn(node->dc->events);
	node->draws = world_swap_draws(0);
	program_check(node->program);
}

static void pass_time(struct node *node, dconn_node more_ticks, struct reader *body)
{
	const unsigned tick_ms = 10U * read_u8(body);

	for (; more_ticks > 0; more_ticks--) {
		world_pass_ms(tick_ms);
		world_turn(node->dc->events);
	}
	world_pass_ms(tick_ms);
}

void node_take(struct node *node, struct step step)
{
	static happening_fn *const happenings[HAPPENINGS] = {
		[MESSAGE] = arrive_message, [FRAME] = arrive_frame,
		[NOTICE] = arrive_notice,   [DROP] = backend_drop,
		[REFUSE] = backend_refuse,  [ACCESSED] = backend_end_access,
		[TIME] = pass_time,         [CALL] = program_call,
	};

	world_swap_draws(node->draws);
	happenings[step.kind % HAPPENINGS](node, step.subject % NODES, &step.body);
	node->draws = world_swap_draws(0);
	node_turn(node);
}

void node_close(struct node *node)
{
	dconn_close(node->dc);
	require(!node->links && !node->windows && !node->errands);
	program_end(node->program);
	free(node->quorum);
	free(node->ledger);
}

static void give_to_star(struct step step)
{
	node_take(&star, step);
}

unsigned rig_play(uint8_t flags, struct bytes prologue, struct bytes script)
{
	node_open(&star, flags & STAR_IS_ONE, flags);
	script_play(prologue, give_to_star);
	script_play(script, give_to_star);
	node_close(&star);
	return star.successes;
}
