#include "errmgr/errmgr.h"

#include <sys/param.h>

#include "config/limits.h"
#include "errmgr/detector.h"
#include "errmgr/ring.h"
#include "errmgr/shutdown.h"
#include "errmgr/slow_start.h"

struct errmgr *errmgr_create(const struct errmgr_plan *plan)
{
	struct errmgr *errmgr = NEW(struct errmgr, .plan = plan, .running_ms = 1);

	evidence_init(&errmgr->evidence, plan->layout);
	STAILQ_INIT(&errmgr->actions);
	errmgr->suspicions = must(calloc(plan->layout->node_count, sizeof(*errmgr->suspicions)));
	return errmgr;
}

void errmgr_destroy(struct errmgr *errmgr)
{
	for (struct action action; errmgr_next_action(errmgr, &action);)
		continue;
	slow_start_clear(errmgr);
	evidence_clear(&errmgr->evidence);
	free(errmgr->suspicions);
	free(errmgr->ring);
	free(errmgr);
}

bool errmgr_next_action(struct errmgr *errmgr, struct action *action)
{
	struct queued_action *queued = STAILQ_FIRST(&errmgr->actions);

	if (!queued)
		return false;
	STAILQ_REMOVE_HEAD(&errmgr->actions, in_order);
	*action = queued->action;
	free(queued);
	return true;
}

/* The review: what follows from the evidence as a whole. */

static void review_soon(struct errmgr *errmgr)
{
	if (!errmgr->review_ms)
		errmgr->review_ms = errmgr->running_ms + LIMIT_REVIEW_MS;
}

static void review_waits(struct errmgr *errmgr)
{
	struct evidence *evidence = &errmgr->evidence;
	const struct known_wait *oldest = NULL;

	for (struct known_wait *wait = TAILQ_FIRST(&evidence->waits), *next; wait; wait = next) {
		next = TAILQ_NEXT(wait, by_age);
		detector_ask(errmgr, policy_witness(evidence, wait));
		if (policy_is_futile(evidence, wait)) {
			act(errmgr,
			    &(struct action){ ACTION_FAIL_WAIT, wait->node, .id = wait->name.id });
			evidence_forget_wait(evidence, wait);
		} else if (!oldest && wait->name.kind != WAIT_REQUEST) {
			oldest = wait;
		}
	}
	if (slow_start_review(errmgr, oldest))
		review_soon(errmgr);
}

static void review(struct errmgr *errmgr)
{
	errmgr->review_ms = 0;
	review_waits(errmgr);
	ring_review(errmgr);
	if (detector_review(errmgr))
		review_soon(errmgr);
	while (!errmgr->status) {
		const struct verdict verdict =
			policy_verdict(&errmgr->evidence, errmgr->plan->goes_on);

		if (verdict.kind != errmgr->held_kind || verdict.hold_ms != errmgr->held_for_ms)
			errmgr->held_since_ms = errmgr->running_ms;
		errmgr->held_kind = verdict.kind;
		errmgr->held_for_ms = verdict.hold_ms;
		if (verdict.kind == VERDICT_NONE)
			return;
		review_soon(errmgr);
		if (errmgr->running_ms < errmgr->held_since_ms + verdict.hold_ms)
			return;
		if (verdict.kind == VERDICT_END)
			end_step(errmgr, &verdict.ending);
		else
			give_up(errmgr, NO_NODE, verdict.kind == VERDICT_LOSE_NODE, verdict.id,
				&verdict.ending);
	}
}

static void on_tick(struct errmgr *errmgr)
{
	if (errmgr->running_ms >= errmgr->suspects_until_ms)
		errmgr->has_warned_of_silence = false;
	if (errmgr->review_ms && errmgr->running_ms >= errmgr->review_ms)
		review(errmgr);
}

void errmgr_handle(struct errmgr *errmgr, const struct fact *fact, uint64_t now_ms)
{
	const bool is_of_node = fact->node != NO_NODE;
	const enum node_state state =
		is_of_node ? errmgr->evidence.nodes[fact->node].state : NODE_UP;
	const bool may_suspect = !errmgr->status && state != NODE_LOST;

	errmgr->running_ms += errmgr_needs_ticks(errmgr)
				      ? MIN(now_ms - errmgr->now_ms, (uint64_t)2 * LIMIT_TICK_MS)
				      : 0;
	errmgr->now_ms = now_ms;
	evidence_add(&errmgr->evidence, fact, now_ms);
	if (fact->kind == FACT_TICK)
		on_tick(errmgr);
	else if (fact->kind != FACT_ALIVE || state != NODE_UP ||
		 (is_of_node && errmgr->suspicions[fact->node].is_asked))
		review_soon(errmgr);

	if (fact->kind == FACT_ALIVE && is_of_node)
		detector_on_alive(errmgr, fact->node);
	else if ((fact->kind == FACT_READY || fact->kind == FACT_BROKEN) && is_of_node)
		detector_start_counting(errmgr, fact->node);
	else if (fact->kind == FACT_REMOVED && is_of_node && errmgr_is_late(errmgr, fact->node))
		detector_on_removed(errmgr, fact->node);
	else if (fact->kind == FACT_SILENCE && may_suspect)
		detector_on_silence(errmgr, fact);
	else if (fact->kind == FACT_AWAITED && may_suspect)
		detector_on_awaited(errmgr, fact);
	else if ((fact->kind == FACT_UNSTARTED || fact->kind == FACT_HELD_UP) && is_of_node)
		slow_start_on_fact(errmgr, fact);
	else if (fact->kind == FACT_EXIT)
		shutdown_on_exit(errmgr, &fact->exit);
	else if (fact->kind == FACT_FAULT)
		shutdown_on_fault(errmgr, fact->node, fact->ending);
	else if (fact->kind == FACT_LOSS && may_suspect)
		give_up(errmgr, fact->node, fact->is_node, fact->subject, fact->ending);
	else if (fact->kind == FACT_TASKS_ENDED)
		shutdown_on_tasks_ended(errmgr);
	shutdown_advance(errmgr, fact->kind == FACT_TICK);
}

bool errmgr_needs_ticks(const struct errmgr *errmgr)
{
	if (errmgr->stage != STAGE_RUNNING)
		return errmgr->stage != STAGE_DONE;
	return errmgr->review_ms || errmgr->running_ms < errmgr->suspects_until_ms;
}

bool errmgr_awaits_exit(const struct errmgr *errmgr)
{
	return errmgr->stage == STAGE_EXITING;
}

bool errmgr_is_late(const struct errmgr *errmgr, dconn_node node)
{
	return !errmgr->suspicions[node].counts_from_ms &&
	       !evidence_ranks_ended(&errmgr->evidence, node);
}

int errmgr_status(const struct errmgr *errmgr)
{
	return errmgr->status;
}

const struct evidence *errmgr_evidence(const struct errmgr *errmgr)
{
	return &errmgr->evidence;
}
