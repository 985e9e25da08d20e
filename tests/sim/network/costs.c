#include "network/costs.h"

#include <sys/param.h>

#include "arena.h"
#include "scene.h"

static struct {
	struct costs costs;
	sim_time *free_at; /* by processor; NULL while there is no model */
	uint32_t *frames;  /* by node */
	uint64_t through_head;
} model;

void costs_begin(struct costs costs)
{
	model.costs = costs;
	model.free_at = arena_allocate(MAX(costs.cores, scene.node_count + 1), sizeof(sim_time));
	model.frames = arena_allocate(scene.node_count, sizeof(*model.frames));
	model.through_head = 0;
}

void costs_end(void)
{
	model.free_at = NULL;
}

bool costs_apply(void)
{
	return model.free_at != NULL;
}

/* The head's id is the one after the last node's. Returns when the work ends. */
static sim_time book(dconn_node id, sim_time ready, sim_time work)
{
	sim_time *processor = &model.free_at[model.costs.cores ? 0 : id];

	for (uint32_t core = 1; core < model.costs.cores; core++)
		if (model.free_at[core] < *processor)
			processor = &model.free_at[core];
	*processor = MAX(*processor, ready) + work;
	return *processor;
}

sim_time costs_of_trip(struct trip trip)
{
	const sim_time latency = model.costs.latency_us * MICROSECOND;
	const sim_time work = model.costs.packet_us * MICROSECOND +
			      trip.size * MICROSECOND / model.costs.mb_per_s;
	sim_time at = book(trip.from->id, now(), work) + latency;

	if (trip.medium == MEDIUM_SIDEBAND) {
		model.through_head++;
		at = book(scene.node_count, at, 2 * work) + latency;
	} else {
		model.frames[trip.from->id]++;
	}
	return book(trip.to->id, at, work) - now();
}

sim_time costs_of_call(const struct node *node)
{
	return book(node->id, now(), model.costs.call_us * MICROSECOND) - now();
}

struct traffic costs_take_traffic(void)
{
	struct traffic traffic = { .through_head = model.through_head };

	for (dconn_node id = 0; id < scene.node_count; id++) {
		traffic.most_frames = MAX(traffic.most_frames, model.frames[id]);
		model.frames[id] = 0;
	}
	model.through_head = 0;
	return traffic;
}
