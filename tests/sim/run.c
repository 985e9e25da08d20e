/* One run: faults and workloads, then calm until nothing is left to do, then the last checks. */
#include "run.h"

#include "arena.h"
#include "faults.h"
#include "network/cut.h"
#include "network/delay.h"
#include "random.h"
#include "record.h"
#include "scene.h"
#include "system/thread.h"
#include "workloads/workload.h"

/* After the last fault. Enough for every backend in turn to time out, at both ends. */
#define PATIENCE (300 * SECOND)

static const struct workload *const workloads[] = {
	&messages_workload, &groups_workload, &exchanges_workload, &barriers_workload,
	&memory_workload,   &watch_workload,  &log_workload,
};

/* One for certain, and each other by chance: most often the log. Returns a bit for each. */
static unsigned start_workloads(void)
{
	unsigned chosen = 1U << random_below(COUNT_OF(workloads));

	for (unsigned i = 0; i < COUNT_OF(workloads); i++) {
		chosen |= (unsigned)random_one_in(workloads[i] == &log_workload ? 2 : 4) << i;
		if (chosen >> i & 1)
			workloads[i]->start();
	}
	return chosen;
}

static void check_the_end(unsigned chosen, bool is_idle)
{
	for (dconn_node id = 0; id < scene.node_count; id++)
		threads_check_ended(&scene.nodes[id]);
	for (unsigned i = 0; i < COUNT_OF(workloads); i++)
		if ((chosen >> i & 1) && workloads[i]->check)
			workloads[i]->check();
	CHECK(is_idle, "the nodes are still busy, though nothing waits");
}

void run_clear_away(void)
{
	for (dconn_node id = 0; id < scene.node_count; id++)
		if (node_is_alive(&scene.nodes[id]))
			node_crash(&scene.nodes[id], LIFE_VANISHED);
	agenda_run(NEVER);
	calls_check_ended();
	agenda_reset();
	cuts_clear();
	arena_clear();
}

uint64_t run_seed(uint64_t seed)
{
	unsigned chosen;

	random_seed(seed);
	scene_choose();
	delay_choose();
	faults_plan();
	for (dconn_node id = 0; id < scene.node_count; id++)
		node_open(&scene.nodes[id]);
	chosen = start_workloads();
	check_the_end(chosen, agenda_run(scene.calm + PATIENCE));
	run_clear_away();
	return record_take_hash();
}
