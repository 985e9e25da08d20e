#include "errmgr/runner.h"

#include "config/limits.h"
#include "util/clock.h"
#include "util/must.h"

void runner_tell(struct runner *runner, const struct fact *fact)
{
	struct action action;

	errmgr_handle(runner->errmgr, fact, clock_ms());
	while (errmgr_next_action(runner->errmgr, &action))
		runner->perform(runner, &action);
	if (errmgr_needs_ticks(runner->errmgr) && !evtimer_pending(runner->tick, NULL))
		timer_start(runner->tick, LIMIT_TICK_MS);
}

/* Another step may only say whom it waits for. */
void runner_read(struct runner *runner, dconn_node node, struct reader *facts)
{
	while (facts->rest.size && !facts->failed) {
		struct ending ending;
		struct fact fact;

		if (fact_read(&fact, &ending, facts, runner->plan.layout) &&
		    (node != NO_NODE || fact.kind == FACT_AWAITED)) {
			fact.node = node;
			runner_tell(runner, &fact);
		}
		rank_set_free(&fact.ranks);
	}
}

static void on_tick(evutil_socket_t fd, short what, void *runner)
{
	runner_tell(runner, &(struct fact){ .kind = FACT_TICK, .node = NO_NODE });
}

void runner_start(struct runner *runner, struct event_base *events)
{
	runner->errmgr = errmgr_create(&runner->plan);
	runner->tick = must(evtimer_new(events, on_tick, runner));
}

void runner_stop(struct runner *runner)
{
	if (!runner->errmgr)
		return;
	event_free(runner->tick);
	errmgr_destroy(runner->errmgr);
	runner->errmgr = NULL;
}
