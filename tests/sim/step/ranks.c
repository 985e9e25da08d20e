#include "step/ranks.h"

#include <signal.h>

#include "agent/control/control.h"
#include "agent/core/ranks.h"
#include "random.h"
#include "record.h"
#include "step/calls.h"
#include "step/monitor.h"
#include "step/script.h"

#define ABORT_STATUS 3
#define SLOWEST_EXIT (20 * MILLISECOND)

static struct rank_hooks hooks;
static uint32_t reached;
static uint64_t idle;
static bool is_woken;

static void advance(struct rank *rank);

static bool has_stopped(const struct rank *rank)
{
	return rank->has_ended || rank->has_failed;
}

static void exit_well(void *rank)
{
	if (!has_stopped(rank))
		monitor_end_task(rank, 0);
}

static void release(void *argument)
{
	struct rank *rank = argument;

	rank->call = NULL;
	process_post(&rank->host->agent_process, exit_well, rank,
		     random_magnitude(MICROSECOND, SLOWEST_EXIT));
}

static void finalize(struct rank *rank)
{
	struct agent *agent = &rank->host->agent;

	rank->phase = RANK_FINALIZED;
	rank->call = operation_name(OPERATION_FINALIZE);
	rank->needs = 0;
	if (control_on_finalize(agent, rank->number))
		control_flush(agent, release, rank);
	else
		release(rank);
}

static void become_idle(struct rank *rank)
{
	if (is_woken) {
		advance(rank);
		return;
	}
	idle |= RANK_BIT(rank->number);
	if (idle == cluster_all_ranks())
		hooks.on_idle();
}

static void perform(void *argument)
{
	struct rank *rank = argument;
	const struct operation *operation = &script.operations[rank->position];

	if (has_stopped(rank))
		return;
	if (!rank_is_in(rank, operation->ranks)) {
		advance(rank);
		return;
	}
	TRACE("rank %u on n%u begins operation %u: %s", rank->number, rank->host->id,
	      rank->position, operation_name(operation->kind));
	rank->entered = rank->position + 1;
	while (reached < rank->entered)
		hooks.on_reached(reached++);
	switch (operation->kind) {
	case OPERATION_INIT:
		rank->phase = RANK_ACTIVE;
		rank->initialized_at = now();
		ranks_on_init(&rank->host->agent, rank->number, PROTOCOL_PMIX);
		if (cluster.ranks_listen)
			ranks_on_listening(&rank->host->agent);
		advance(rank);
		break;
	case OPERATION_FENCE:
		call_fence(rank);
		break;
	case OPERATION_GET:
		call_get(rank);
		break;
	case OPERATION_LOOKUP:
		call_lookup(rank);
		break;
	case OPERATION_ECHO:
		call_echo(rank);
		break;
	case OPERATION_REDUCE:
		call_reduce(rank);
		break;
	case OPERATION_IDLE:
		become_idle(rank);
		break;
	case OPERATION_FINALIZE:
		finalize(rank);
		break;
	}
}

static void compute(struct rank *rank)
{
	process_post(
		&rank->host->agent_process, perform, rank,
		random_magnitude(MICROSECOND, script.operations[rank->position].longest_delay));
}

static void advance(struct rank *rank)
{
	if (has_stopped(rank))
		return;
	rank->position++;
	compute(rank);
}

void ranks_prepare(struct rank_hooks given)
{
	hooks = given;
	calls_init(advance);
}

void ranks_start(struct host *host)
{
	FOR_EACH_RANK(rank)
		if (rank->host == host)
			compute(rank);
}

void ranks_wake(void)
{
	FOR_EACH_RANK(rank)
		if (!is_woken && rank_is_in(rank, idle))
			advance(rank);
	is_woken = true;
}

static void on_abort(void *argument)
{
	struct rank *rank = argument;

	ranks_on_abort(&rank->host->agent, rank->number, ABORT_STATUS, "simulated");
}

static void on_gone(void *argument)
{
	struct rank *rank = argument;

	if (rank->phase == RANK_ACTIVE)
		control_on_connection_lost(&rank->host->agent, rank->number);
	calls_on_rank_gone(rank->host);
	calls_review_reductions();
}

void ranks_strike(struct rank *rank, enum death death)
{
	rank->has_failed = true;
	process_post(&rank->host->agent_process, death == DEATH_ABORT ? on_abort : on_gone, rank,
		     0);
	if (death != DEATH_ABORT)
		monitor_end_task(rank, death == DEATH_CRASH ? SIGSEGV : 0);
}
