#include "agent/status/describe.h"

#include <sys/param.h>

#include "agent/core/mesh.h"
#include "agent/core/ranks.h"
#include "agent/core/waits.h"
#include "agent/local/calls.h"
#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "agent/pmi/pmi.h"
#include "agent/pmix/requests/collective.h"
#include "agent/status/stacks.h"
#include "status/gather.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"

#define LIST_WIDTH 24

struct phrase {
	char text[128];
};

/* A collective has no wait until all of its local ranks are in. The caller frees the result. */
static struct rank_set needs_of(uint32_t rank, enum call_kind kind)
{
	struct rank_set needs = { 0 };

	if (kind == CALL_GET)
		return waits_ranks(&this_agent, WAIT_GET, NULL);
	if (kind == CALL_COLLECTIVE && !collective_ranks_of(rank, &needs) &&
	    !pmi_barrier_ranks_of(rank, &needs))
		return waits_ranks(&this_agent, WAIT_FENCE, &rank);
	return needs;
}

/* A collective of some ranks names them, so that different ones do not merge. */
static struct phrase word_call(const struct call_type *call, const struct rank_set *needs)
{
	struct phrase phrase;

	text_format(phrase.text, sizeof(phrase.text), "in %s", call->name);
	if (call->kind == CALL_COLLECTIVE && needs->run_count &&
	    rank_set_size(needs) < this_agent.job.layout.rank_count) {
		char *list = rank_set_text(needs);

		text_append(phrase.text, sizeof(phrase.text), " of ranks %s",
			    ranges_shorten(list, LIST_WIDTH).text);
		free(list);
	}
	return phrase;
}

/* The task may be a script, and the rank a process below it. */
static char state_of_process(uint32_t index, struct rank_state state)
{
	const pid_t client = state.phase == RANK_ACTIVE ? (pid_t)calls_of(index).pid : 0;

	return process_state(client ? client : tasks_pid(index));
}

static void add_rank(struct status *status, uint32_t index, uint32_t rank)
{
	const struct rank_state state = ranks_state(&this_agent, rank);
	const struct rank_calls calls = calls_of(index);
	const char process = state_of_process(index, state);
	const uint32_t age_ms = (uint32_t)MIN(clock_ms() - calls.since_ms, UINT32_MAX);
	struct rank_run self = { rank, rank + 1 };
	struct status_group group = { STATUS_RUNNING, "running", .ranks = { &self, 1 } };
	struct phrase phrase;

	if (state.has_ended) {
		group.kind = STATUS_ENDED;
		group.text = "ended";
	} else if (process == 'T' || (process == 't' && !stacks_are_being_read())) {
		group.kind = STATUS_STOPPED;
		group.text = process == 'T' ? "stopped by a signal" : "stopped by a debugger";
	} else if (calls.oldest) {
		group.kind = STATUS_WAITING;
		group.needs = needs_of(rank, calls.oldest->kind);
		phrase = word_call(calls.oldest, &group.needs);
		group.text = phrase.text;
		group.longest_ms = age_ms;
	} else if (state.phase == RANK_NEW) {
		group.kind = STATUS_STARTING;
		group.text = "not yet in PMIx_Init";
		group.longest_ms = age_ms;
	} else if (state.phase != RANK_ACTIVE) {
		group.kind = STATUS_FINALIZED;
		group.text = state.phase == RANK_LOST ? "past a program that did not finalize"
						      : "finalized";
	}
	status_add(status, &group);
	rank_set_free(&group.needs);
}

static void add_backends(struct status *status, uint32_t first_rank)
{
	struct dconn *dc = mesh_if_open(&this_agent);
	const char *last = NULL;

	for (dconn_node node = 0; dc && node < this_agent.job.layout.node_count; node++) {
		const char *backend = dconn_peer_backend(dc, node);

		if (backend && backend != last)
			status_add_rank(status, STATUS_BACKEND, last = backend, first_rank);
	}
}

static void describe(struct gather *gather, struct status_question question)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);

	if (question.wants & WANT_STATES) {
		for (uint32_t i = 0; i < local.count; i++)
			add_rank(&gather->status, i, local.ranks[i]);
		add_backends(&gather->status, local.ranks[0]);
	}
	if (question.wants & WANT_STACKS)
		stacks_add(gather, question);
	else
		gather_finish_one(gather);
}

void describe_serve(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	gather_serve(&agent->rpc, &agent->job.layout, describe, from, body);
}
