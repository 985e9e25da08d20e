/* A real error manager. An input is a byte of flags, and a script whose subjects are nodes. */
#include <signal.h>
#include <sys/wait.h>

#include "common/layouts.h"
#include "config/limits.h"
#include "errmgr/errmgr.h"
#include "parts.h"

#define NODES 4
#define RANKS 8

enum flag {
	GOES_ON = 1 << 0,
	HAS_GRACE = 1 << 1,
};

enum move {
	FACTS, /* as on the wire */
	JOIN,
	CLOSE,
	END_TASKS,
	WAIT, /* so many ticks, in place of a node */
	BREAK,
	REMOVE,
	MOVES,
};

static struct {
	struct layout layout;
	struct errmgr_plan plan;
	struct errmgr *errmgr;
	uint64_t now_ms;
	unsigned lost[2]; /* ranks and nodes, as bits */
	uint32_t last_signal;
	bool is_ended, have_tasks_ended;
} test;

static void check(const struct action *action)
{
	switch (action->kind) {
	case ACTION_WARN:
		require(action->ending.cause[0]);
		break;
	case ACTION_PING:
	case ACTION_FAIL_WAIT:
		require(action->node < NODES);
		break;
	case ACTION_WATCH:
		require(action->node < NODES && action->id != action->node);
		require(action->id < NODES || action->id == NO_NODE);
		break;
	case ACTION_LOSE:
		require(!test.is_ended && action->id < (action->is_node ? NODES : RANKS));
		require(!(test.lost[action->is_node] & 1U << action->id));
		test.lost[action->is_node] |= 1U << action->id;
		break;
	case ACTION_END:
		require(!test.is_ended);
		test.is_ended = true;
		break;
	case ACTION_SIGNAL:
		require(test.is_ended && !test.have_tasks_ended && test.last_signal != SIGKILL);
		require(action->id ==
			(test.plan.grace_ms && !test.last_signal ? SIGTERM : SIGKILL));
		test.last_signal = action->id;
		break;
	}
}

static void tell(const struct fact *fact)
{
	test.have_tasks_ended |= fact->kind == FACT_TASKS_ENDED;
	errmgr_handle(test.errmgr, fact, test.now_ms);
	for (struct action action; errmgr_next_action(test.errmgr, &action);)
		check(&action);
	require(test.is_ended == (errmgr_status(test.errmgr) != 0));
}

static void tell_facts(dconn_node node, struct reader *facts)
{
	while (facts->rest.size && !facts->failed) {
		struct ending ending;
		struct fact fact;

		if (fact_read(&fact, &ending, facts, &test.layout)) {
			fact.node = node;
			tell(&fact);
		}
		rank_set_free(&fact.ranks);
	}
}

static void pass(unsigned ticks)
{
	for (; ticks && errmgr_needs_ticks(test.errmgr); ticks--) {
		test.now_ms += LIMIT_TICK_MS;
		tell(&(struct fact){ FACT_TICK, .node = NO_NODE });
	}
	test.now_ms += (uint64_t)ticks * LIMIT_TICK_MS;
}

static void take(struct step step)
{
	static const enum fact_kind of_node[MOVES] = { [JOIN] = FACT_ALIVE,
						       [CLOSE] = FACT_CLOSED,
						       [BREAK] = FACT_BROKEN,
						       [REMOVE] = FACT_REMOVED };
	const enum move move = step.kind % MOVES;

	if (move == FACTS)
		tell_facts(step.subject % NODES, &step.body);
	else if (move == WAIT)
		pass(step.subject);
	else if (move == END_TASKS)
		tell(&(struct fact){ FACT_TASKS_ENDED, .node = NO_NODE });
	else
		tell(&(struct fact){ of_node[move], .node = step.subject % NODES });
}

static void run(struct bytes input)
{
	struct reader reader = reader_of(input);
	const uint8_t flags = read_u8(&reader);

	memset(&test, 0, sizeof(test));
	test.now_ms = 1;
	test.layout = layout_finished(NODES, RANKS);
	test.plan = (struct errmgr_plan){ &test.layout, "17.0", flags & GOES_ON,
					  flags & HAS_GRACE ? 1000 : 0, WATCHING_FOR_LISTENERS };
	test.errmgr = errmgr_create(&test.plan);
	script_play(reader.rest, take);
	pass(2 * LIMIT_CHECKPOINT_MS / LIMIT_TICK_MS);
	require(!errmgr_needs_ticks(test.errmgr));
	require(!test.is_ended || test.have_tasks_ended || test.last_signal == SIGKILL);
	errmgr_destroy(test.errmgr);
	layout_free(&test.layout);
}

static void add_fact(struct writer *seed, uint8_t node, const struct fact *fact)
{
	struct writer body = { 0 };

	fact_write(fact, &body);
	script_add_written(seed, FACTS, node, &body);
}

/* All are active, and node 0 is in a fence. Then node 1 says the same every second. */
static void sow_story(uint8_t flags, const struct fact *fact)
{
	struct writer seed = { 0 };

	write_u8(&seed, flags);
	for (uint8_t node = 0; node < NODES; node++) {
		script_add(&seed, JOIN, node, NO_BYTES);
		add_fact(&seed, node, &(struct fact){ .kind = FACT_READY });
		add_fact(
			&seed, node,
			&(struct fact){ FACT_PROGRESS, .progress = { .started = 2, .active = 2 } });
	}
	add_fact(&seed, 0,
		 &(struct fact){ FACT_WAIT, .ranks = { &(struct rank_run){ 0, RANKS }, 1 } });
	for (int second = 0; second < 3; second++) {
		add_fact(&seed, 1, fact);
		script_add(&seed, WAIT, 1000 / LIMIT_TICK_MS, NO_BYTES);
	}
	run(writer_bytes(&seed));
	require(test.is_ended || ((flags & GOES_ON) && (test.lost[0] || test.lost[1])));
	sow(&seed);
}

static void make_seeds(void)
{
	const struct ending ending = ending_of("Advice.", "a cause");
	const struct fact faults[] = {
		{ FACT_EXIT, .exit = { 1, RANK_ACTIVE, .status = W_EXITCODE(3, 0) } },
		{ FACT_WAIT, .wait.is_broken = true },
		{ FACT_UNREACHABLE, .subject = 0, .why = "refused" },
		{ FACT_SILENCE, .subject = 2, .silent_ms = 1000, .limit_ms = 1000 },
		{ FACT_AWAITED, .limit_ms = 1000 },
		{ FACT_FAULT, .ending = &ending },
		{ FACT_LOSS, .subject = 2, .is_node = true, .ending = &ending },
	};

	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		sow_story(HAS_GRACE, &faults[i]);
		sow_story(GOES_ON, &faults[i]);
	}
}

const struct part rpc_errmgr = { .run = run, .make_seeds = make_seeds };
