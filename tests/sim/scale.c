#include "scale.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "arena.h"
#include "network/backend.h"
#include "network/link.h"
#include "random.h"
#include "record.h"
#include "run.h"
#include "scene.h"
#include "util/wire.h"

#define BARRIERS 4
/* The limits, for each doubling of the nodes, and for each node. */
#define LINKS_PER_DOUBLING 3
#define FRAMES_PER_DOUBLING 6
#define HEAD_MESSAGES_PER_NODE 2

struct member {
	struct task call;
	struct node *node;
	struct dconn_group *group;
	unsigned rounds_left;
};

struct phase {
	double ms; /* for one round */
	struct traffic traffic;
};

static struct {
	struct member *members;
	uint8_t *part;
	uint32_t bytes;
	bool collects;
	uint32_t finished;
	sim_time last_end;
} scale;

static void plan_call(struct member *member)
{
	agenda_add(&member->call, now() + costs_of_call(member->node));
}

static void on_done(void *context, dconn_status status)
{
	struct member *member = context;

	CHECK_OK(status);
	scale.last_end = now();
	if (--member->rounds_left)
		plan_call(member);
	else
		scale.finished++;
}

/* Each part begins with its node's id. */
static void on_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	const dconn_node other = random_below(scene.node_count);
	const uint8_t *part;
	size_t size;

	CHECK_OK(status);
	part = dconn_gathered_part(result, other, &size);
	CHECK(size == scale.bytes && load_u32(part) == other, "the part of n%u is wrong", other);
	dconn_gathered_free(result);
	on_done(context, status);
}

static void call(struct task *task)
{
	struct member *member = CONTAINER_OF(task, struct member, call);

	running_node = member->node;
	store_u32(scale.part, member->node->id);
	if (scale.collects)
		CHECK_OK(dconn_group_allgather(member->group, scale.part, scale.bytes, 0,
					       on_gathered, member));
	else
		CHECK_OK(dconn_group_barrier(member->group, 0, on_done, member));
}

/* It runs until all is quiet, so the traffic includes the receipts that come later. */
static struct phase run_phase(bool collects, unsigned rounds)
{
	const sim_time start = now();

	scale.collects = collects;
	scale.finished = 0;
	for (dconn_node id = 0; id < scene.node_count; id++) {
		scale.members[id].rounds_left = rounds;
		plan_call(&scale.members[id]);
	}
	agenda_run(NEVER);
	CHECK(scale.finished == scene.node_count, "only %u nodes have finished", scale.finished);
	return (struct phase){ (double)(scale.last_end - start) / MILLISECOND / rounds,
			       costs_take_traffic() };
}

static void open_group(void)
{
	dconn_node *ids = arena_allocate(scene.node_count, sizeof(*ids));

	scale.members = arena_allocate(scene.node_count, sizeof(*scale.members));
	for (dconn_node id = 0; id < scene.node_count; id++)
		scene.nodes[id].id = ids[id] = id;
	for (dconn_node id = 0; id < scene.node_count; id++) {
		struct member *member = &scale.members[id];

		*member = (struct member){ { .run = call }, .node = &scene.nodes[id] };
		node_open(member->node);
		CHECK_OK(dconn_group_create(member->node->dc, "all", 3, ids, scene.node_count,
					    &member->group));
		CHECK_OK(dconn_group_connect(member->group));
	}
}

static uint32_t count_most_links(void)
{
	uint32_t most = 0;

	for (dconn_node id = 0; id < scene.node_count; id++) {
		const struct link *link;
		uint32_t count = 0;

		LIST_FOREACH(link, &scene.nodes[id].transports[MEDIUM_STREAM]->links, of_transport)
			count++;
		most = MAX(most, count);
	}
	return most;
}

static uint32_t count_doublings(void)
{
	uint32_t doublings = 0;

	while (UINT32_C(1) << doublings < scene.node_count)
		doublings++;
	return doublings;
}

void scale_run(uint32_t node_count, uint32_t bytes, struct costs costs)
{
	struct phase first, barrier, exchange;
	uint32_t links, barrier_frames;

	random_seed(0);
	scene = (struct scene){ node_count, arena_allocate(node_count, sizeof(*scene.nodes)),
				.backends = "stream", .connect_seconds = 60,
				.pool_threshold = SIZE_MAX };
	scale.bytes = bytes;
	scale.part = arena_allocate(bytes, 1);
	costs_begin(costs);
	open_group();
	first = run_phase(false, 1);
	barrier = run_phase(false, BARRIERS);
	exchange = run_phase(true, 1);
	links = count_most_links();
	barrier_frames = howmany(barrier.traffic.most_frames, BARRIERS);
	printf("%u nodes: at most %u links; wire-up and first barrier %.1f ms, %" PRIu64
	       " messages through the head; barrier %.2f ms, at most %u frames; exchange of %u "
	       "bytes %.1f ms, at most %u frames\n",
	       node_count, links, first.ms, first.traffic.through_head, barrier.ms, barrier_frames,
	       bytes, exchange.ms, exchange.traffic.most_frames);
	CHECK(links <= LINKS_PER_DOUBLING * count_doublings(), "too many links");
	CHECK(MAX(barrier_frames, exchange.traffic.most_frames) <=
		      FRAMES_PER_DOUBLING * count_doublings(),
	      "too many frames");
	CHECK(first.traffic.through_head <= (uint64_t)HEAD_MESSAGES_PER_NODE * node_count &&
		      !barrier.traffic.through_head && !exchange.traffic.through_head,
	      "too many messages through the head");
	run_clear_away();
	costs_end();
	record_take_hash();
}
