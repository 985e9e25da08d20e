#include "agent/coll/cross_step.h"

#include "agent/core/other_steps.h"
#include "agent/core/ranks.h"
#include "agent/core/waits.h"

struct caller {
	fence_done_fn *done;
	void *context;
};

static void on_reply(void *context, enum rpc_status status, struct reader *token)
{
	struct caller *caller = context;

	caller->done(caller->context, pmix_status_of(status), token->rest);
	free(caller);
}

/* One for each step of the sorted list. False if a rank does not exist. */
static bool list_needs(const struct agent *agent, struct proc_list procs, struct need *needs,
		       size_t *count)
{
	for (size_t first = 0, end = 0; first < procs.count; first = end) {
		const char *nspace = procs.items[first].nspace;
		struct need *need = &needs[(*count)++];
		const struct layout *layout = other_steps_layout(agent, nspace, &need->step);

		while (end < procs.count && strcmp(procs.items[end].nspace, nspace) == 0)
			end++;
		PMIX_LOAD_NSPACE(need->nspace, nspace);
		if (!layout)
			need->step = RPC_OUTSIDE;
		if (!proc_list_ranks((struct proc_list){ procs.items + first, end - first }, nspace,
				     layout ? layout->rank_count : MAX_RANKS, &need->ranks))
			return false;
	}
	return true;
}

/* As head/services/job_barrier.h has it. */
static void write_by_name(const struct agent *agent, struct need *need, struct writer *body)
{
	const struct other_step *other = other_steps_find(agent, need->nspace);

	write_text(body, need->nspace);
	if (other)
		write_u8(body, other->has_ended ? STEP_WAS_DESCRIBED : STEP_IS_DESCRIBED);
	else
		write_u8(body, need->step == agent->step ? STEP_IS_DESCRIBED : STEP_IS_NEW);
	rank_set_write(&need->ranks, body);
	if (need->ranks.runs[0].end == MAX_RANKS) /* the wait names all by naming none */
		rank_set_free(&need->ranks);
}

static enum rpc_status own_status(pmix_status_t error, bool is_incomplete)
{
	switch (error) {
	case PMIX_SUCCESS:
		return is_incomplete ? RPC_UNREACHABLE : RPC_OK;
	case PMIX_ERR_TIMEOUT:
		return RPC_TIMED_OUT;
	case PMIX_ERR_NOT_SUPPORTED:
		return RPC_UNSUPPORTED;
	default:
		return RPC_MALFORMED;
	}
}

/* The reply follows the cancel of any request that has timed out here. */
void cross_step_confirm(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	rpc_reply(&agent->rpc, from, RPC_OK, NULL);
}

/* The root's head keeps the time limit, so that all nodes get the same answer. */
void cross_step_barrier(struct agent *agent, const char *purpose, struct proc_list procs,
			struct directives directives, pmix_status_t error, uint64_t token,
			fence_done_fn *done, void *context)
{
	struct need *needs = must(calloc(procs.count, sizeof(*needs)));
	const struct proc_list sorted = proc_list_copy(procs.items, procs.count);
	bool is_valid, is_in_family = true;
	struct writer body = { 0 };
	size_t count = 0;

	proc_list_sort(sorted); /* so that all nodes give the barrier the same name */
	is_valid = list_needs(agent, sorted, needs, &count);
	free(sorted.items);
	if (!is_valid) {
		while (count)
			rank_set_free(&needs[--count].ranks);
		free(needs);
		done(context, PMIX_ERR_BAD_PARAM, (struct bytes){ 0 });
		return;
	}
	for (size_t i = 0; i < count; i++) {
		directives.incomplete |=
			needs[i].step == agent->step && ranks_any_gone(agent, &needs[i].ranks);
		is_in_family &= !rpc_is_outside(needs[i].step);
	}
	if (!is_in_family)
		write_u32(&body, agent_lost_after_ms(agent));
	write_u32(&body, directives.timeout_ms);
	write_u64(&body, token);
	write_u32(&body, own_status(error, directives.incomplete));
	write_text(&body, purpose);
	for (size_t i = 0; i < count; i++) {
		if (is_in_family) {
			write_u32(&body, needs[i].step);
			rank_set_write(&needs[i].ranks, &body);
		} else {
			write_by_name(agent, &needs[i], &body);
		}
	}
	waits_call_root(agent, needs, count, is_in_family ? TOPIC_BARRIER : TOPIC_JOB_BARRIER,
			&body, limit_after_head(directives.timeout_ms), on_reply,
			NEW(struct caller, done, context));
}
