/* Barriers of all ranks, back to back, as rank 0 sees them. */
#include "cmd/bench/barrier.h"

#include <stdlib.h>

#include <dconn/barrier.h>

#include "cmd/bench/common/report.h"
#include "cmd/bench/common/samples.h"
#include "cmd/bench/common/team.h"
#include "cmd/bench/common/world.h"

/* The most barriers between two checks of whether there are enough samples. */
#define LONGEST_BATCH 64

struct algorithm {
	const char *name;
	enum dconn_barrier_algorithm id;
};

/* The end of a collective, for the thread that waits. */
static struct {
	sem_t ended;
	dconn_status status;
	struct dconn_gathered *result;
} collective;

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	collective.status = status;
	collective.result = result;
	sem_post(&collective.ended);
}

static void on_done(void *context, dconn_status status)
{
	on_gathered(context, status, NULL);
}

/* `started` is what the call returned. */
static void await_collective(dconn_status started, const char *what)
{
	world_check(started, what);
	world_await(&collective.ended, 0, "word from the other ranks");
	world_check(collective.status, what);
}

static struct dconn_gathered *gather(struct dconn_group *group, const void *data, size_t size)
{
	await_collective(dconn_group_allgather(group, data, size, 0, on_gathered, NULL), "gather");
	return collective.result;
}

/* Gives every rank rank 0's answer. */
static bool agree(struct dconn_group *group, bool answer)
{
	struct dconn_gathered *result = gather(group, &answer, world.rank == 0 && answer);
	size_t size;

	dconn_gathered_all(result, &size);
	dconn_gathered_free(result);
	return size > 0;
}

/* `barrier` is NULL for the group's own. */
static void pass(struct dconn_group *group, struct dconn_barrier *barrier)
{
	if (barrier)
		world_check(dconn_barrier_wait(barrier, world_timeout_ms()), "pass a barrier");
	else
		await_collective(dconn_group_barrier(group, 0, on_done, NULL), "pass a barrier");
}

/* The barrier before each batch is not timed: ranks come to it at different times. */
static void measure(const struct plan *plan, const char *name, struct dconn_group *group,
		    struct dconn_barrier *barrier)
{
	struct samples samples;
	unsigned batch = 1;

	pass(group, barrier); /* makes the links */
	samples_start(&samples, plan);
	do {
		pass(group, barrier);
		for (unsigned i = 0; i < batch; i++) {
			const uint64_t start_ns = clock_ns();

			pass(group, barrier);
			samples_add(&samples, start_ns, 1);
		}
		batch = batch < LONGEST_BATCH ? 2 * batch : batch;
	} while (!agree(group, samples_suffice(&samples)));
	if (world.rank == 0)
		report_row(json_pack("{ss ss}", "algorithm", name, "by",
				     barrier ? "remote memory" : "messages"),
			   samples_describe(&samples));
	samples_free(&samples);
}

static struct dconn_barrier *link_barrier(struct dconn_group *group, const dconn_node *members,
					  enum dconn_barrier_algorithm algorithm)
{
	struct dconn_barrier_handle handle;
	struct dconn_gathered *handles;
	struct dconn_barrier *barrier;
	const void *all;
	size_t size;

	world_check(dconn_barrier_prepare(team_instance(world.rank), algorithm, members, world.size,
					  &barrier),
		    "prepare a barrier");
	handle = dconn_barrier_handle(barrier);
	handles = gather(group, &handle, sizeof(handle));
	all = dconn_gathered_all(handles, &size);
	world_check(dconn_barrier_link(barrier, all, (uint32_t)(size / sizeof(handle))),
		    "link a barrier");
	dconn_gathered_free(handles);
	return barrier;
}

static void measure_each(const struct plan *plan, struct dconn_group *group,
			 const dconn_node *members)
{
	static const struct algorithm algorithms[] = {
		{ "linear", DCONN_BARRIER_LINEAR },
		{ "tree", DCONN_BARRIER_TREE },
		{ "dissemination", DCONN_BARRIER_DISSEMINATION },
	};

	for (size_t i = 0; i < COUNT_OF(algorithms); i++) {
		struct dconn_barrier *barrier = link_barrier(group, members, algorithms[i].id);

		measure(plan, algorithms[i].name, group, barrier);
		dconn_barrier_destroy(barrier);
	}
	measure(plan, "group", group, NULL);
}

static void measure_barriers(const struct plan *plan)
{
	const struct team_plan team = { .nodes = world.size };
	dconn_node *members = must(calloc(world.size, sizeof(*members)));
	struct dconn_group *group;

	for (dconn_node node = 0; node < world.size; node++)
		members[node] = node;
	sem_init(&collective.ended, 0, 0);
	team_open(&team);
	world_check(
		dconn_group_create(team_instance(world.rank), "", 0, members, world.size, &group),
		"make a group");
	measure_each(plan, group, members);
	team_close();
	sem_destroy(&collective.ended);
	free(members);
}

const struct section barrier_sections[] = {
	{ "barriers", "Time for one barrier, of many in a row", measure_barriers },
	{ 0 },
};
