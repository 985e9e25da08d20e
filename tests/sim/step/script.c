#include "step/script.h"

#include <inttypes.h>

#include "random.h"
#include "record.h"

/* Room for the calls that begin and end a script. */
#define FIXED_OPERATIONS 5

struct script script;

const char *operation_name(enum operation_kind kind)
{
	static const char *const names[] = { "init", "fence",  "get",  "lookup",
					     "echo", "reduce", "idle", "finalize" };

	return names[kind];
}

/* Some ranks are slower than DCONN_LOST_AFTER, which is no failure. */
static sim_time choose_delay(void)
{
	if (cluster.scenario != SCENARIO_TAKEOVER && random_one_in(12))
		return 2 * cluster.lost_after;
	return random_magnitude(100 * MICROSECOND, 2 * SECOND);
}

static void add(enum operation_kind kind, uint64_t ranks)
{
	struct operation *operation = &script.operations[script.length++];

	*operation = (struct operation){ kind, ranks, .collects = random_one_in(2) };
	if (kind == OPERATION_FENCE && random_one_in(8))
		operation->refuser = cluster_random_host();
	if (operation->refuser && !(operation->refuser->ranks & ranks))
		operation->refuser = NULL;
	operation->longest_delay = choose_delay();
	TRACE("operation %u: %s, of ranks %#" PRIx64, script.length - 1, operation_name(kind),
	      ranks);
}

static void add_any(void)
{
	static const enum operation_kind kinds[] = { OPERATION_FENCE, OPERATION_FENCE,
						     OPERATION_GET,   OPERATION_GET,
						     OPERATION_ECHO,  OPERATION_ECHO,
						     OPERATION_LOOKUP };
	const enum operation_kind kind = kinds[random_below(COUNT_OF(kinds))];
	const uint64_t all = cluster_all_ranks();

	if (cluster_is_watched() && random_one_in(2))
		add(OPERATION_REDUCE, all);
	else
		add(kind,
		    kind == OPERATION_FENCE && random_one_in(2) ? random_between(1, all) : all);
}

/* The node's ranks commit and finish with no need of the network, and the others get from them. */
static void add_gets_from(const struct host *host)
{
	add(OPERATION_FENCE, host->ranks);
	for (unsigned left = 1 + random_below(3); left; left--)
		add(OPERATION_GET, cluster_all_ranks() & ~host->ranks);
}

/*
 * With no head there are no new connections and no services. So a takeover's script only has fences
 * over all ranks, whose connections are made at the start.
 */
void script_choose(void)
{
	const uint32_t count = 1 + random_below(MOST_OPERATIONS - FIXED_OPERATIONS);
	const uint64_t all = cluster_all_ranks();
	const bool is_takeover = cluster.scenario == SCENARIO_TAKEOVER;
	const uint32_t idle_at = is_takeover ? 0 : random_below(3 * count);

	add(OPERATION_INIT, all);
	if (cluster.late_host && random_one_in(2)) {
		add_gets_from(cluster.late_host);
		add(OPERATION_FINALIZE, all);
		return;
	}
	if (is_takeover)
		add(OPERATION_FENCE, all);
	for (uint32_t i = 0; i < count; i++) {
		if (i == idle_at)
			add(OPERATION_IDLE, all);
		if (is_takeover)
			add(OPERATION_FENCE, all);
		else
			add_any();
	}
	if (is_takeover || !random_one_in(3))
		add(OPERATION_FENCE, all);
	add(OPERATION_FINALIZE, all);
}
