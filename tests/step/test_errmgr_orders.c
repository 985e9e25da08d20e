/*
 * The error manager under every order of events. A scenario has a few sources, such as an agent or
 * a monitor, each of which keeps its own order. The clock is one more source, with two pauses.
 * Every interleaving is run on a new error manager, and must have the scenario's outcome.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "blocks.h"
#include "config/limits.h"
#include "errmgr/errmgr.h"

#define NODES 4 /* with one rank each. A fence needs all but the last, unless said */
#define MOST_SOURCES 5
#define MOST_EVENTS 7
#define CLOCK MOST_SOURCES
#define GRACE_MS 1000
#define LOST_AFTER_MS 3000

/* Two of each pause stay within the limit that it is named after. */
#define PAUSE_ABORT_ZERO (LIMIT_ABORT_ZERO_MS / 2 - 1)
#define PAUSE_LOSS_NEWS (LIMIT_LOSS_NEWS_MS / 2)
#define PAUSE_VERDICT (LIMIT_VERDICT_MS / 2)
#define PAUSE_CLOSED (LIMIT_CLOSED_MS / 2)
#define PAUSE_LONG (LIMIT_CAUSE_MS + 1000) /* longer than any wait for news */

struct timed_fact {
	struct fact fact;
	unsigned after_ms; /* that pass before it */
};

struct end {
	const char *cause; /* a part of it */
	int status;
};

struct scenario {
	const char *name;
	unsigned pause_ms;
	bool goes_on, answers_pings;
	const struct timed_fact *before[MOST_EVENTS]; /* each list ends with NULL */
	const struct timed_fact *sources[MOST_SOURCES][MOST_EVENTS];

	struct end ends[2];              /* either one; none if the step must not be ended */
	unsigned lost_ranks, lost_nodes; /* as bits */
	unsigned warnings, failed_waits;
	bool has_pings, may_ping; /* in every order; in some */
};

#define EVENT(...) (&(const struct timed_fact){ .fact = { __VA_ARGS__ } })
#define RANKS(first, end)                           \
	{                                           \
		&(struct rank_run){ first, end }, 1 \
	}
#define ACTIVE(node) EVENT(FACT_PROGRESS, node, .progress = { .started = 1, .active = 1 })
#define ALL_ACTIVE ACTIVE(0), ACTIVE(1), ACTIVE(2)
#define FINALIZED(node) EVENT(FACT_PROGRESS, node, .progress = { .started = 1, .finalized = 1 })
#define FENCE_OF(node, number, end) \
	EVENT(FACT_WAIT, node, .wait = { .id = 1, .generation = (number) }, .ranks = RANKS(0, end))
#define FENCE(node) FENCE_OF(node, 0, NODES - 1)
#define GET(node, rank)                                               \
	EVENT(FACT_WAIT, node, .wait = { .id = 1, .kind = WAIT_GET }, \
	      .ranks = RANKS(rank, (rank) + 1))
#define WAIT_OVER(node) EVENT(FACT_WAIT_OVER, node, .wait.id = 1)
#define FENCE_DONE(node) EVENT(FACT_FENCES_DONE, node, .wait.generation = 1)
#define UNREACHABLE(node, other) EVENT(FACT_UNREACHABLE, node, .subject = (other), .why = "refused")
#define CLOSED(id) EVENT(FACT_CLOSED, .node = (id))
#define ALIVE(id) EVENT(FACT_ALIVE, .node = (id))
#define TASKS_ENDED EVENT(FACT_TASKS_ENDED, .node = NO_NODE)
#define EXIT(rank, phase, code) \
	EVENT(FACT_EXIT, rank, .exit = { rank, phase, .status = W_EXITCODE(code, 0) })
#define CRASH(rank) \
	EVENT(FACT_EXIT, rank, .exit = { rank, RANK_ACTIVE, .status = W_EXITCODE(0, SIGSEGV) })
#define KILLED(rank, signal)   \
	EVENT(FACT_EXIT, rank, \
	      .exit = { rank, RANK_ACTIVE, W_EXITCODE(0, signal), .signalled = true })
#define ENDING(code, ...) (&(const struct ending){ code, .cause = __VA_ARGS__ })
#define FAULT(node, code, text) EVENT(FACT_FAULT, node, .ending = ENDING(code, text))
#define ABORT_0(node) FAULT(node, ENDED_WITH_ZERO, "aborts")
#define LOSS(leader, node)                                           \
	EVENT(FACT_LOSS, leader, .subject = (node), .is_node = true, \
	      .ending = ENDING(1, "the leader says so"))
/* A report of that many seconds, a second after the last. */
#define SILENCE(node, other, seconds)                                                            \
	(&(const struct timed_fact){ { FACT_SILENCE, node, .subject = (other),                   \
				       .silent_ms = (seconds)*1000, .limit_ms = LOST_AFTER_MS }, \
				     1000 })
#define LONG_SILENCE(node, other)                                                  \
	SILENCE(node, other, 1), SILENCE(node, other, 2), SILENCE(node, other, 3), \
		SILENCE(node, other, 4)

/* clang-format off */
static const struct scenario scenarios[] = {
	{ "all end well", PAUSE_LONG, .may_ping = true,
	  .before = { ACTIVE(0), ACTIVE(1) },
	  .sources = { { FENCE_OF(0, 0, 2), WAIT_OVER(0), FINALIZED(0) },
		       { FENCE_DONE(1), FINALIZED(1), CLOSED(1) },
		       { EXIT(0, RANK_FINALIZED, 0) }, { EXIT(1, RANK_FINALIZED, 0) } } },
	{ "tasks that never use PMIx end as they like", PAUSE_LONG,
	  .sources = { { EXIT(0, RANK_NEW, 0) }, { EXIT(1, RANK_NEW, 3) }, { CLOSED(0) },
		       { CLOSED(1) } } },
	{ "a rank crashes", PAUSE_VERDICT,
	  .before = { ALL_ACTIVE },
	  .sources = { { CRASH(2) }, { CLOSED(2) }, { FENCE(0), UNREACHABLE(0, 2) }, { FENCE(1) } },
	  .ends = { { "rank 2 on n2 was killed by signal 11", 128 + SIGSEGV } } },
	{ "all ranks fail by themselves", PAUSE_VERDICT,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0), CLOSED(0) }, { EXIT(0, RANK_ACTIVE, 1) },
		       { EXIT(1, RANK_ACTIVE, 1) }, { CRASH(2) } } },
	{ "a rank exits before PMIx_Init", PAUSE_CLOSED,
	  .sources = { { EXIT(2, RANK_NEW, 0) }, { CLOSED(2) }, { ACTIVE(0), FENCE(0) },
		       { ACTIVE(1), FENCE(1) } },
	  .ends = { { "rank 2 on n2 exited with status 0 before PMIx_Init", 1 } } },
	{ "a rank finalizes while others fence", PAUSE_CLOSED, .answers_pings = true, .may_ping = true,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE_DONE(2), FINALIZED(2), CLOSED(2) }, { EXIT(2, RANK_FINALIZED, 0) },
		       { FENCE(0), WAIT_OVER(0), FENCE_OF(0, 1, NODES - 1) } },
	  .ends = { { "rank 2 on n2 exited with status 0 after PMIx_Finalize", 1 } } },
	{ "a node is cut off before it can say that its fence has ended", PAUSE_LONG, .may_ping = true,
	  .before = { ALL_ACTIVE, FENCE(0) },
	  .sources = { { EXIT(2, RANK_FINALIZED, 0), CLOSED(2) }, { ALIVE(1) } } },
	{ "a fence has ended elsewhere", PAUSE_LONG,
	  .before = { ALL_ACTIVE, FENCE_DONE(2) },
	  .sources = { { FINALIZED(2), CLOSED(2) }, { EXIT(2, RANK_FINALIZED, 0) },
		       { FENCE(0), WAIT_OVER(0) }, { FENCE(1) } } },
	{ "a get from a node that has finished", PAUSE_CLOSED,
	  .before = { ALL_ACTIVE },
	  .sources = { { FINALIZED(2), CLOSED(2) }, { EXIT(2, RANK_FINALIZED, 0) }, { GET(0, 2) },
		       { GET(1, 0), WAIT_OVER(1) } },
	  .failed_waits = 1 },
	{ "a link that a fence needs fails", PAUSE_LONG,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0) }, { UNREACHABLE(0, 1) }, { FENCE(1) }, { FENCE(2) } },
	  .ends = { { "n1 cannot be reached from n0 (refused)", 1 } } },
	{ "a link that nothing needs fails", PAUSE_LONG,
	  .before = { ALL_ACTIVE, ACTIVE(3) },
	  .sources = { { FENCE(0), WAIT_OVER(0) }, { UNREACHABLE(0, 3) }, { GET(1, 2) } } },
	{ "an awaited node closes", PAUSE_VERDICT,
	  .before = { ALL_ACTIVE },
	  .sources = { { CLOSED(2) }, { FENCE(0), UNREACHABLE(0, 2) }, { FENCE(1) } },
	  .ends = { { "n2 is lost: its connection to the launcher has closed", 1 } },
	  .lost_nodes = 1 << 2 },
	{ "a node that nothing awaits closes", PAUSE_LONG,
	  .before = { ALL_ACTIVE, ACTIVE(3) },
	  .sources = { { CLOSED(3) }, { FENCE(0), WAIT_OVER(0) }, { FENCE(1), WAIT_OVER(1) } } },
	{ "a connection is reset, and its agent dials again", PAUSE_CLOSED,
	  .before = { ALL_ACTIVE },
	  .sources = { { CLOSED(2), ALIVE(2), FENCE(2) }, { FENCE(0) }, { FENCE(1) } } },
	{ "a silent node answers no ping", PAUSE_VERDICT,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0), LONG_SILENCE(0, 2) }, { FENCE(1), SILENCE(1, 2, 1) } },
	  .ends = { { "n2 is lost: it has been silent for 3 s", 1 } },
	  .lost_nodes = 1 << 2, .warnings = 1, .has_pings = true },
	{ "a silent node answers each ping", PAUSE_VERDICT, .answers_pings = true,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0), LONG_SILENCE(0, 2) }, { FENCE(1), SILENCE(1, 2, 1) } },
	  .has_pings = true },
	{ "a silence ends within the limit", PAUSE_VERDICT,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0), SILENCE(0, 2, 1), SILENCE(0, 2, 2), SILENCE(0, 2, 2), ALIVE(2),
			 WAIT_OVER(0) },
		       { FENCE(1), WAIT_OVER(1) } },
	  .warnings = 1, .has_pings = true },
	{ "a node is slow to start", PAUSE_LONG, .answers_pings = true,
	  .sources = { { ACTIVE(0), FENCE(0) }, { ACTIVE(1), FENCE(1) } },
	  .warnings = 1, .has_pings = true },
	{ "a node that seems slow to start does not answer", PAUSE_LONG,
	  .before = { ACTIVE(0), ACTIVE(1), ALIVE(2) },
	  .sources = { { FENCE(0) }, { FENCE(1) } },
	  .has_pings = true },
	{ "an abort with 0 meets another abort", PAUSE_ABORT_ZERO,
	  .before = { ALL_ACTIVE },
	  .sources = { { ABORT_0(0) }, { FAULT(1, 7, "fails") }, { ABORT_0(2) } },
	  .ends = { { "fails", 7 } } },
	{ "an abort with 0 follows a failure, whose news is late", PAUSE_LONG,
	  .before = { ALL_ACTIVE },
	  .sources = { { ABORT_0(0) }, { FENCE(2) },
		       { EVENT(FACT_EXIT, 1, .exit = { 1, RANK_ACTIVE, W_EXITCODE(3, 0),
						       .age_ms = 3 * PAUSE_LONG }) } },
	  .ends = { { "aborts", 3 }, { "rank 1 on n1 exited with status 3", 3 } } },
	{ "a failure follows an abort with 0", PAUSE_LONG,
	  .before = { ALL_ACTIVE, ABORT_0(0) },
	  .sources = { { FENCE(2) },
		       { &(const struct timed_fact){
				 { FACT_EXIT, 1, .exit = { 1, RANK_ACTIVE, .status = W_EXITCODE(3, 0) } },
				 2 * LIMIT_ABORT_ZERO_MS } } },
	  .ends = { { "aborts", ENDED_WITH_ZERO } } },
	{ "an abort with 0 meets the step's end", PAUSE_LONG,
	  .before = { ALL_ACTIVE },
	  .sources = { { ABORT_0(0) }, { TASKS_ENDED }, { FENCE(1) } },
	  .ends = { { "aborts", ENDED_WITH_ZERO } } },
	{ "two faults", PAUSE_LONG,
	  .before = { ALL_ACTIVE },
	  .sources = { { FAULT(0, 7, "one") }, { FAULT(1, 8, "other") }, { FENCE(2) },
		       { TASKS_ENDED } },
	  .ends = { { "one", 7 }, { "other", 8 } } },
	{ "a step goes on after several losses", PAUSE_LONG, .goes_on = true,
	  .before = { ALL_ACTIVE, ACTIVE(3) },
	  .sources = { { CRASH(1) }, { CRASH(3) }, { CLOSED(2) }, { FENCE(0) } },
	  .lost_ranks = 1 << 1 | 1 << 3, .lost_nodes = 1 << 2, .warnings = 2 },
	{ "a leader's loss is adopted once, and that node is no longer heard", PAUSE_LONG,
	  .goes_on = true,
	  .before = { ALL_ACTIVE },
	  .sources = { { LOSS(0, 2), ALIVE(2), FAULT(2, 7, "too late") }, { LOSS(1, 2) },
		       { CLOSED(2) }, { FENCE(0) } },
	  .lost_nodes = 1 << 2, .warnings = 1 },
	{ "a lost node's own decision does not count", PAUSE_LONG, .goes_on = true,
	  .before = { ALL_ACTIVE, LOSS(2, 0) },
	  .sources = { { ALIVE(0), LOSS(0, 2) }, { FENCE(2) } },
	  .lost_nodes = 1 << 0, .warnings = 1 },
	{ "a leader's loss ends a step that does not go on", PAUSE_LONG,
	  .before = { ALL_ACTIVE },
	  .sources = { { LOSS(0, 2), LOSS(0, 3) }, { LOSS(1, 2), LOSS(1, 3) }, { FENCE(0) } },
	  .ends = { { "the leader says so", 1 } }, .lost_nodes = 1 << 2 },
	{ "the launcher cancels the step", PAUSE_CLOSED,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0) }, { KILLED(0, SIGKILL) }, { KILLED(1, SIGKILL) },
		       { KILLED(2, SIGKILL) }, { CLOSED(2) } } },
	{ "the launcher cancels a step that goes on", PAUSE_LOSS_NEWS, .goes_on = true,
	  .before = { ALL_ACTIVE },
	  .sources = { { FENCE(0) }, { KILLED(0, SIGKILL) }, { KILLED(1, SIGKILL) },
		       { KILLED(2, SIGKILL) } } },
	{ "ranks that were told to end take their time", PAUSE_LONG,
	  .before = { ALL_ACTIVE },
	  .sources = { { KILLED(0, SIGTERM) }, { KILLED(1, SIGTERM) }, { CLOSED(1) },
		       { FINALIZED(2), EXIT(2, RANK_FINALIZED, 0) } } },
	{ "a rank that was told to end never does", PAUSE_LONG,
	  .before = { ACTIVE(0), ACTIVE(1) },
	  .sources = { { KILLED(0, SIGTERM) } },
	  .ends = { { "rank 0 on n0 was killed by signal 15", 128 + SIGTERM } } },
};
/* clang-format on */

/* One order of one scenario. */
struct run {
	const struct scenario *scenario;
	const struct errmgr_plan *plan;
	char order[MOST_SOURCES * MOST_EVENTS]; /* a digit for each event: its source */
	struct errmgr *errmgr;
	uint64_t now_ms, tick_ms; /* the second is 0 unless a tick is due then */
	unsigned unanswered;      /* pings, as bits */
	bool have_tasks_ended;

	struct outcome {
		bool is_ended, has_pings;
		struct ending ending;
		unsigned lost_ranks, lost_nodes, warnings, failed_waits, terms, kills;
	} outcome;
};

#define expect(run, condition)                                                                \
	do {                                                                                  \
		if (!(condition))                                                             \
			fail_msg("not %s, in the order %s with a grace of %u ms; the cause: " \
				 "\"%s\"",                                                    \
				 #condition, (run)->order, (run)->plan->grace_ms,             \
				 (run)->outcome.ending.cause);                                \
	} while (0)

static void on_signal(struct run *run, uint32_t signal_number)
{
	struct outcome *outcome = &run->outcome;

	expect(run, outcome->is_ended && !outcome->kills && !run->have_tasks_ended);
	if (run->plan->grace_ms && !outcome->terms++)
		expect(run, signal_number == SIGTERM);
	else
		expect(run, signal_number == SIGKILL);
	outcome->kills += signal_number == SIGKILL;
}

/* What holds in every scenario. */
static void on_action(struct run *run, const struct action *action)
{
	struct outcome *outcome = &run->outcome;
	unsigned *lost = action->is_node ? &outcome->lost_nodes : &outcome->lost_ranks;

	switch (action->kind) {
	case ACTION_WARN:
		outcome->warnings++;
		break;
	case ACTION_PING:
		outcome->has_pings = true;
		run->unanswered |= 1U << action->node;
		break;
	case ACTION_WATCH: /* no rank listens for losses */
		expect(run, action->kind != ACTION_WATCH);
		break;
	case ACTION_FAIL_WAIT:
		outcome->failed_waits++;
		break;
	case ACTION_LOSE:
		expect(run, !outcome->is_ended && !(*lost & 1U << action->id));
		*lost |= 1U << action->id;
		break;
	case ACTION_END:
		expect(run, !outcome->is_ended);
		outcome->is_ended = true;
		outcome->ending = action->ending;
		break;
	case ACTION_SIGNAL:
		on_signal(run, action->id);
		break;
	}
}

/* As errmgr/runner.c does, it ticks only when asked to. */
static void tell(struct run *run, const struct fact *fact)
{
	run->have_tasks_ended |= fact->kind == FACT_TASKS_ENDED;
	errmgr_handle(run->errmgr, fact, run->now_ms);
	for (struct action action; errmgr_next_action(run->errmgr, &action);)
		on_action(run, &action);
	if (errmgr_needs_ticks(run->errmgr) && !run->tick_ms)
		run->tick_ms = run->now_ms + LIMIT_TICK_MS;
}

static void pass(struct run *run, unsigned ms)
{
	const uint64_t until_ms = run->now_ms + ms;

	while (run->tick_ms && run->tick_ms <= until_ms) {
		run->now_ms = run->tick_ms;
		run->tick_ms = 0;
		tell(run, &(struct fact){ FACT_TICK, .node = NO_NODE });
		for (dconn_node node = 0; node < NODES && run->scenario->answers_pings; node++)
			if (run->unanswered & 1U << node)
				tell(run, &(struct fact){ FACT_ALIVE, .node = node });
		run->unanswered = 0;
	}
	run->now_ms = until_ms;
}

static void play(struct run *run, const struct timed_fact *event)
{
	pass(run, event->after_ms);
	tell(run, &event->fact);
}

static bool ends_as(const struct run *run, struct end end)
{
	return end.cause && strstr(run->outcome.ending.cause, end.cause) &&
	       errmgr_status(run->errmgr) == end.status;
}

static void check_outcome(const struct run *run)
{
	const struct scenario *scenario = run->scenario;
	const struct outcome *outcome = &run->outcome;

	expect(run, !errmgr_needs_ticks(run->errmgr));
	if (scenario->ends[0].cause) {
		expect(run, ends_as(run, scenario->ends[0]) || ends_as(run, scenario->ends[1]));
		expect(run, outcome->kills || run->have_tasks_ended);
	} else {
		expect(run, !outcome->is_ended && !errmgr_status(run->errmgr));
	}
	expect(run, outcome->lost_ranks == scenario->lost_ranks);
	expect(run, outcome->lost_nodes == scenario->lost_nodes);
	expect(run, outcome->warnings == scenario->warnings);
	expect(run, outcome->failed_waits == scenario->failed_waits);
	expect(run, outcome->has_pings == scenario->has_pings || scenario->may_ping);
}

static void run_order(struct run *run)
{
	const struct scenario *scenario = run->scenario;
	unsigned played[MOST_SOURCES] = { 0 };

	run->errmgr = errmgr_create(run->plan);
	run->now_ms = 1;
	run->tick_ms = run->unanswered = run->have_tasks_ended = false;
	run->outcome = (struct outcome){ .is_ended = false };
	for (dconn_node node = 0; node < NODES; node++) {
		tell(run, &(struct fact){ FACT_ALIVE, .node = node });
		tell(run, &(struct fact){ FACT_READY, .node = node });
	}
	for (const struct timed_fact *const *event = scenario->before; *event; event++)
		play(run, *event);
	for (const char *digit = run->order; *digit; digit++) {
		const int source = *digit - '0';

		if (source == CLOCK)
			pass(run, scenario->pause_ms);
		else
			play(run, scenario->sources[source][played[source]++]);
	}
	pass(run, 2 * LIMIT_CHECKPOINT_MS);
	check_outcome(run);
	errmgr_destroy(run->errmgr);
}

static void swap(char *a, char *b)
{
	const char kept = *a;

	*a = *b;
	*b = kept;
}

/* Rearranges the digits to the next higher number. False if there is none. */
static bool next_order(char *order)
{
	char *last = order + strlen(order) - 1, *tail = last, *higher = last;

	while (tail > order && tail[-1] >= *tail)
		tail--;
	if (tail == order)
		return false;
	while (*higher <= tail[-1])
		higher--;
	swap(tail - 1, higher);
	while (tail < last)
		swap(tail++, last--);
	return true;
}

/* Returns how many orders there are. */
static unsigned run_every_order(const struct scenario *scenario, unsigned grace_ms)
{
	struct layout layout = layout_in_blocks(NODES, 1);
	const struct errmgr_plan plan = { &layout, "1.0", scenario->goes_on, .grace_ms = grace_ms };
	struct run run = { scenario, .plan = &plan };
	unsigned length = 0, count = 0, expected = 1;

	for (unsigned source = 0; source <= CLOCK; source++) {
		for (unsigned i = 0; source == CLOCK ? i < 2 : scenario->sources[source][i] != NULL;
		     i++) {
			run.order[length++] = (char)('0' + source);
			expected = expected * length / (i + 1);
		}
	}
	do {
		run_order(&run);
		count++;
	} while (next_order(run.order));
	assert_int_equal(count, expected);
	layout_free(&layout);
	return count;
}

static void every_order_has_the_outcome(void **state)
{
	const struct scenario *scenario = *state;

	print_message("%u orders\n", run_every_order(scenario, GRACE_MS));
	if (scenario->ends[0].cause)
		run_every_order(scenario, 0);
}

int main(void)
{
	struct CMUnitTest tests[COUNT_OF(scenarios)];

	for (size_t i = 0; i < COUNT_OF(scenarios); i++)
		tests[i] = (struct CMUnitTest){ scenarios[i].name, every_order_has_the_outcome,
						.initial_state = (void *)&scenarios[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
