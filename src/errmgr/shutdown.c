#include "errmgr/shutdown.h"

#include <signal.h>

#include "config/limits.h"
#include "errmgr/causes.h"
#include "util/process.h"

/* MPI_ERR_UNKNOWN, with which Open MPI 5 aborts when its socket to a dead rank closes. */
#define STATUS_OF_LOST_PEER 14

static void enter(struct errmgr *errmgr, enum stage stage, unsigned for_ms)
{
	errmgr->stage = stage;
	errmgr->stage_ends_ms = errmgr->running_ms + for_ms;
}

static void signal_ranks(struct errmgr *errmgr, unsigned grace_ms)
{
	enter(errmgr, grace_ms ? STAGE_GRACE : STAGE_DONE, grace_ms);
	act(errmgr, &(struct action){ ACTION_SIGNAL, .id = grace_ms ? SIGTERM : SIGKILL });
}

void end_step(struct errmgr *errmgr, const struct ending *ending)
{
	const bool is_success = ending->status == ENDED_WITH_ZERO;
	const int failure = is_success ? evidence_highest_exit_code(&errmgr->evidence) : 0;
	const bool awaits_exit =
		ending->has_exiting_rank && ending->exiting_rank < errmgr->plan->layout->rank_count;

	if (errmgr->status)
		return;
	errmgr->status = failure ? failure : ending->status; /* an abort with 0 hides no failure */
	errmgr->ended_at_ms = errmgr->now_ms;
	errmgr->ending = *ending;
	act(errmgr, &(struct action){ ACTION_END, .ending = *ending });
	if (errmgr->stage != STAGE_DONE && awaits_exit)
		enter(errmgr, STAGE_EXITING, LIMIT_ABORT_EXIT_MS);
	else if (errmgr->stage != STAGE_DONE)
		signal_ranks(errmgr, errmgr->plan->grace_ms);
}

static void end_over_loss(struct errmgr *errmgr, struct ending ending)
{
	if (evidence_has_listener(&errmgr->evidence))
		advise_no_kill(&ending);
	end_step(errmgr, &ending);
}

static bool may_follow_crash(const struct errmgr *errmgr, const struct ending *ending)
{
	return ending->kind == ENDING_ABORT && ending->status == STATUS_OF_LOST_PEER &&
	       !errmgr->plan->goes_on;
}

/* How long an ending waits for news of an earlier failure. 0 if it does not. */
static unsigned hold_ms_of(const struct errmgr *errmgr, const struct ending *ending)
{
	if (ending->has_exiting_rank || !ending->cause[0])
		return 0;
	if (may_follow_crash(errmgr, ending))
		return LIMIT_VERDICT_MS;
	return ending->status == ENDED_WITH_ZERO ? LIMIT_ABORT_ZERO_MS : 0;
}

/* What a node says after it was given up is no longer the step's concern. */
void shutdown_on_fault(struct errmgr *errmgr, dconn_node node, const struct ending *ending)
{
	const unsigned hold_ms = hold_ms_of(errmgr, ending);
	const bool outranks_held = errmgr->stage == STAGE_HELD &&
				   errmgr->ending.status == ENDED_WITH_ZERO &&
				   ending->status != ENDED_WITH_ZERO;

	if (node != NO_NODE && errmgr->evidence.nodes[node].state == NODE_LOST)
		return;
	if (!hold_ms || errmgr->stage == STAGE_DONE) {
		end_step(errmgr, ending);
	} else if (errmgr->stage == STAGE_RUNNING || outranks_held) {
		errmgr->ending = *ending;
		enter(errmgr, STAGE_HELD, hold_ms);
	}
}

/* The first rank to die by itself, other than by such an abort. NULL if there is none. */
static const struct rank_exit *find_crash(const struct evidence *evidence)
{
	const struct rank_exit *exit = NULL;

	while ((exit = evidence_next_unfinalized(evidence, exit, false)))
		if (exit->phase != RANK_NEW && exit->status != NO_STATUS &&
		    exit_code_of(exit->status) != STATUS_OF_LOST_PEER)
			return exit;
	return NULL;
}

static void end_as_held(struct errmgr *errmgr)
{
	const struct evidence *evidence = &errmgr->evidence;
	const struct rank_exit *crash =
		may_follow_crash(errmgr, &errmgr->ending) ? find_crash(evidence) : NULL;

	if (crash)
		end_over_loss(errmgr, cause_rank(evidence->layout, crash, evidence->protocol));
	else
		end_step(errmgr, &errmgr->ending);
}

/*
 * The news of a failure can come after an abort with 0 that followed it. A failure that came after
 * the abort does not count: the rank may have failed because the one that aborted has gone.
 */
void shutdown_on_exit(struct errmgr *errmgr, const struct rank_exit *exit)
{
	if (errmgr->status == ENDED_WITH_ZERO && exit->status != NO_STATUS && exit->status &&
	    !exit->signalled && errmgr->now_ms < errmgr->ended_at_ms + exit->age_ms)
		errmgr->status = exit_code_of(exit->status);
}

/*
 * A node that is lost, or has yet to start, gets no grace: only SIGKILL makes srun give it up. That
 * all ranks have ended does not yet end the step, as a script may outlive its rank.
 */
static bool grace_is_of_use(const struct evidence *evidence)
{
	bool all_ended = true;

	for (dconn_node node = 0; node < evidence->layout->node_count; node++) {
		const enum node_state state = evidence->nodes[node].state;
		const bool has_ended = state != NODE_LOST && evidence_ranks_ended(evidence, node);

		if (!has_ended && state != NODE_LOST && state != NODE_UNHEARD)
			return true;
		all_ended &= has_ended;
	}
	return all_ended;
}

void shutdown_advance(struct errmgr *errmgr, bool is_tick)
{
	const bool is_due = errmgr->running_ms >= errmgr->stage_ends_ms;
	const struct rank_exit *exit = NULL;

	if (errmgr->stage == STAGE_EXITING)
		exit = evidence_exit_of(&errmgr->evidence, errmgr->ending.exiting_rank);
	if (errmgr->stage == STAGE_HELD && is_due)
		end_as_held(errmgr);
	else if (errmgr->stage == STAGE_EXITING && (is_due || (exit && !exit->task_runs)))
		signal_ranks(errmgr, errmgr->plan->grace_ms);
	else if (errmgr->stage == STAGE_GRACE && is_tick &&
		 (is_due || !grace_is_of_use(&errmgr->evidence)))
		signal_ranks(errmgr, 0);
}

void shutdown_on_tasks_ended(struct errmgr *errmgr)
{
	const bool was_held = errmgr->stage == STAGE_HELD;

	errmgr->stage = STAGE_DONE;
	if (was_held)
		end_as_held(errmgr);
}

/*
 * Each lost node gets a line, but of the ranks only the first: srun names them all. One that the
 * launcher has signalled gets none, since the step is likely not to go on.
 */
void give_up(struct errmgr *errmgr, dconn_node leader, bool is_node, uint32_t id,
	     const struct ending *ending)
{
	struct evidence *evidence = &errmgr->evidence;

	if (errmgr->status ||
	    (is_node ? evidence->nodes[id].state == NODE_LOST : evidence->is_given_up[id]))
		return;
	evidence_give_up(evidence, is_node, id);
	errmgr->has_warned_of_silence &= !is_node;
	act(errmgr, &(struct action){ ACTION_LOSE, leader, id, is_node, *ending });
	if (!errmgr->plan->goes_on) {
		end_over_loss(errmgr, *ending);
		return;
	}
	if (!is_node && (errmgr->has_named_rank || evidence_exit_of(evidence, id)->signalled))
		return;
	WARN(errmgr, "%s; step %s goes on without it", ending->cause, errmgr->plan->step_name);
	errmgr->has_named_rank |= !is_node;
}
