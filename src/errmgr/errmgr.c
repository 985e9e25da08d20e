#include "errmgr/errmgr.h"

#include <signal.h>
#include <sys/param.h>

#include "config/limits.h"
#include "errmgr/causes.h"
#include "errmgr/policy.h"
#include "util/must.h"
#include "util/process.h"
#include "util/text.h"

/* What the failure detector knows of a node. Unless said, times are on the running clock. */
struct suspicion {
	uint64_t ready_ms;    /* when its agent opened a backend, on the real clock; 0 before */
	uint64_t reported_ms; /* when another node last said that it waits for this one */
	uint64_t pinged_ms;   /* 0 unless a ping is unanswered */
};

enum stage {
	STAGE_RUNNING,
	STAGE_HELD,    /* an abort with 0 waits a moment, since a failure would outrank it */
	STAGE_EXITING, /* ended; the signal waits for the rank that aborted to exit */
	STAGE_GRACE,   /* SIGTERM is sent */
	STAGE_DONE,    /* nothing is left to signal */
};

struct queued_action {
	STAILQ_ENTRY(queued_action) in_order;
	struct action action;
};

struct errmgr {
	const struct errmgr_plan *plan;
	struct evidence evidence;
	STAILQ_HEAD(, queued_action) actions;
	/* The running clock leaves out gaps between ticks, so a host that was stopped starts
	 * afresh. */
	uint64_t now_ms, running_ms;

	struct suspicion *suspicions; /* by node */
	uint64_t suspects_until_ms, all_awaited_ms;
	bool has_warned_of_silence, has_warned_of_start, has_named_rank;

	uint64_t review_ms; /* when the evidence is next looked at; 0 for never */
	enum verdict_kind held_kind;
	unsigned held_for_ms;
	uint64_t held_since_ms;

	enum stage stage;
	uint64_t stage_ends_ms, ended_at_ms;
	struct ending ending; /* while held or exiting */
	int status;
};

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
	evidence_clear(&errmgr->evidence);
	free(errmgr->suspicions);
	free(errmgr);
}

static void act(struct errmgr *errmgr, const struct action *action)
{
	struct queued_action *queued = NEW(struct queued_action, .action = *action);

	STAILQ_INSERT_TAIL(&errmgr->actions, queued, in_order);
}

#define WARN(errmgr, ...) \
	act(errmgr, &(struct action){ ACTION_WARN, .ending = ending_of("", __VA_ARGS__) })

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

/* Ending a step: one line, one status, and for the ranks SIGTERM and then SIGKILL. */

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

/* Every step that is ended is ended here. Only the first call counts. */
static void end_step(struct errmgr *errmgr, const struct ending *ending)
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

/* What a node says after it was given up is no longer the step's concern. */
static void on_fault(struct errmgr *errmgr, dconn_node node, const struct ending *ending)
{
	if (node != NO_NODE && errmgr->evidence.nodes[node].state == NODE_LOST)
		return;
	if (ending->status != ENDED_WITH_ZERO || ending->has_exiting_rank || !ending->cause[0] ||
	    errmgr->stage == STAGE_DONE) {
		end_step(errmgr, ending);
	} else if (errmgr->stage == STAGE_RUNNING) {
		errmgr->ending = *ending;
		enter(errmgr, STAGE_HELD, LIMIT_ABORT_ZERO_MS);
	}
}

/*
 * The news of a failure can come after an abort with 0 that followed it. A failure that came after
 * the abort does not count: the rank may have failed because the one that aborted has gone.
 */
static void on_late_exit(struct errmgr *errmgr, const struct rank_exit *exit)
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

static void go_on_ending(struct errmgr *errmgr, bool is_tick)
{
	const bool is_due = errmgr->running_ms >= errmgr->stage_ends_ms;
	const struct rank_exit *exit = NULL;

	if (errmgr->stage == STAGE_EXITING)
		exit = evidence_exit_of(&errmgr->evidence, errmgr->ending.exiting_rank);
	if (errmgr->stage == STAGE_HELD && is_due)
		end_step(errmgr, &errmgr->ending);
	else if (errmgr->stage == STAGE_EXITING && (is_due || (exit && !exit->task_runs)))
		signal_ranks(errmgr, errmgr->plan->grace_ms);
	else if (errmgr->stage == STAGE_GRACE && is_tick &&
		 (is_due || !grace_is_of_use(&errmgr->evidence)))
		signal_ranks(errmgr, 0);
}

static void on_tasks_ended(struct errmgr *errmgr)
{
	const bool was_held = errmgr->stage == STAGE_HELD;

	errmgr->stage = STAGE_DONE;
	if (was_held)
		end_step(errmgr, &errmgr->ending);
}

/* Each lost node gets a line, but of the ranks only the first: srun names them all. */
static void lose(struct errmgr *errmgr, dconn_node leader, bool is_node, uint32_t id,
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
		end_step(errmgr, ending);
		return;
	}
	if (is_node || !errmgr->has_named_rank)
		WARN(errmgr, "%s; step %s goes on without it", ending->cause,
		     errmgr->plan->step_name);
	errmgr->has_named_rank |= !is_node;
}

/*
 * The failure detector. A node is lost only if another node waits for it, and it answers neither
 * that node nor our ping. We act only as a report arrives, so a step that is suspended as a whole
 * is left alone. A node that waits across steps has no link of its own, so there our ping must go
 * unanswered for the whole limit.
 */
static void suspect(struct errmgr *errmgr, dconn_node node, const struct fact *report)
{
	const struct layout *layout = errmgr->plan->layout;
	const enum node_state state = errmgr->evidence.nodes[node].state;
	struct suspicion *suspicion = &errmgr->suspicions[node];
	const uint64_t now_ms = errmgr->running_ms, limit_ms = report->limit_ms;
	uint64_t unanswered_ms, silent_ms;

	if ((!suspicion->ready_ms && state != NODE_CLOSED) || node == report->node ||
	    evidence_ranks_ended(&errmgr->evidence, node))
		return; /* it is late, or it is gone */
	if (!suspicion->pinged_ms || now_ms >= suspicion->reported_ms + LIMIT_FORGET_MS) {
		suspicion->pinged_ms = now_ms;
		act(errmgr, &(struct action){ ACTION_PING, .node = node });
	}
	suspicion->reported_ms = now_ms;
	errmgr->suspects_until_ms = now_ms + LIMIT_FORGET_MS;
	unanswered_ms = now_ms - suspicion->pinged_ms;
	silent_ms = report->kind == FACT_SILENCE ? report->silent_ms : unanswered_ms;
	if (unanswered_ms < LIMIT_CONFIRM_MS || silent_ms < LIMIT_SUSPECT_MS(limit_ms))
		return;
	if (!errmgr->has_warned_of_silence)
		WARN(errmgr,
		     "%s has gone silent while %s waits for it; still waiting. It counts as lost "
		     "after "
		     "%u s (DCONN_LOST_AFTER).",
		     layout->hosts[node],
		     report->node == NO_NODE ? "another step" : layout->hosts[report->node],
		     report->limit_ms / 1000);
	errmgr->has_warned_of_silence = true;
	if (silent_ms >= limit_ms && errmgr->now_ms - suspicion->ready_ms >= limit_ms &&
	    unanswered_ms >= LIMIT_UNANSWERED_MS(limit_ms)) {
		const struct ending ending = cause_silence(layout, node, report->limit_ms / 1000);

		lose(errmgr, NO_NODE, true, node, &ending);
	}
}

/* Every node of another step may say that it needs all of ours, so not each report is followed. */
static void suspect_awaited(struct errmgr *errmgr, const struct fact *report)
{
	const struct layout *layout = errmgr->plan->layout;
	struct rank_run all = { 0, layout->rank_count };
	const struct rank_set ranks =
		report->ranks.run_count ? report->ranks : (struct rank_set){ &all, 1 };

	if (ranks.runs[0].end - ranks.runs[0].first == layout->rank_count) {
		if (errmgr->running_ms < errmgr->all_awaited_ms)
			return;
		errmgr->all_awaited_ms = errmgr->running_ms + LIMIT_REVIEW_MS;
	}
	for (uint32_t run = 0; run < ranks.run_count; run++)
		for (uint32_t rank = ranks.runs[run].first; rank < ranks.runs[run].end; rank++)
			suspect(errmgr, layout->node_of[rank], report);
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
	char names[1024];

	for (struct known_wait *wait = TAILQ_FIRST(&evidence->waits), *next; wait; wait = next) {
		next = TAILQ_NEXT(wait, by_age);
		if (policy_is_futile(evidence, wait)) {
			act(errmgr,
			    &(struct action){ ACTION_FAIL_WAIT, wait->node, .id = wait->name.id });
			evidence_forget_wait(evidence, wait);
		} else if (!oldest && wait->name.kind != WAIT_REQUEST) {
			oldest = wait;
		}
	}
	if (!oldest || errmgr->has_warned_of_start)
		return;
	if (errmgr->now_ms < oldest->since_ms + LIMIT_SLOW_START_MS) {
		review_soon(errmgr);
	} else if (policy_name_late_nodes(evidence, oldest, names, sizeof(names))) {
		errmgr->has_warned_of_start = true;
		WARN(errmgr,
		     "step %s has waited %d s for %s, where not all ranks have called %s_Init; "
		     "still "
		     "waiting. Is a prolog or an image pull slow there?",
		     errmgr->plan->step_name, LIMIT_SLOW_START_MS / 1000, names,
		     protocol_name(evidence->protocol));
	}
}

static void review(struct errmgr *errmgr)
{
	errmgr->review_ms = 0;
	review_waits(errmgr);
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
			lose(errmgr, NO_NODE, verdict.kind == VERDICT_LOSE_NODE, verdict.id,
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
	else if (fact->kind != FACT_ALIVE || state != NODE_UP)
		review_soon(errmgr);

	if (fact->kind == FACT_ALIVE && is_of_node)
		errmgr->suspicions[fact->node].pinged_ms = 0;
	else if (fact->kind == FACT_READY && is_of_node)
		errmgr->suspicions[fact->node].ready_ms = now_ms;
	else if (fact->kind == FACT_SILENCE && may_suspect)
		suspect(errmgr, fact->subject, fact);
	else if (fact->kind == FACT_AWAITED && may_suspect)
		suspect_awaited(errmgr, fact);
	else if (fact->kind == FACT_EXIT)
		on_late_exit(errmgr, &fact->exit);
	else if (fact->kind == FACT_FAULT)
		on_fault(errmgr, fact->node, fact->ending);
	else if (fact->kind == FACT_LOSS)
		lose(errmgr, fact->node, fact->is_node, fact->subject, fact->ending);
	else if (fact->kind == FACT_TASKS_ENDED)
		on_tasks_ended(errmgr);
	go_on_ending(errmgr, fact->kind == FACT_TICK);
}

bool errmgr_needs_ticks(const struct errmgr *errmgr)
{
	if (errmgr->stage != STAGE_RUNNING)
		return errmgr->stage != STAGE_DONE;
	return errmgr->review_ms || errmgr->running_ms < errmgr->suspects_until_ms;
}

int errmgr_status(const struct errmgr *errmgr)
{
	return errmgr->status;
}

const struct evidence *errmgr_evidence(const struct errmgr *errmgr)
{
	return &errmgr->evidence;
}
