#include "agent/pmix/upcalls/job_control.h"

#include <pmix.h>
#include <signal.h>

#include "agent/codec/directives.h"
#include "agent/core/ranks.h"
#include "agent/local/process.h"
#include "agent/local/tasks.h"
#include "agent/pmix/compat/shift.h"
#include "agent/pmix/flow/open_calls.h"
#include "agent/pmix/queries/namespaces.h"

/* One call, which asks the head of each namespace in turn. libpmix keeps the targets. */
struct call {
	const pmix_proc_t *targets, *end; /* those that remain */
	pmix_proc_t own_step;             /* the target of a call that names none */
	size_t size;                      /* of all the targets */
	int signal;
	unsigned timeout_ms;
	pmix_status_t status;
	pmix_info_cbfunc_t done;
	void *context;
};

static const char *const directive_keys[] = {
	PMIX_JOB_CTRL_SIGNAL,
	PMIX_JOB_CTRL_KILL,
	PMIX_JOB_CTRL_TERMINATE,
	PMIX_JOB_CTRL_PAUSE,
	PMIX_JOB_CTRL_RESUME,
	PMIX_JOB_CTRL_ID,
	PMIX_TIMEOUT,
	NULL,
};

static pmix_status_t read_signal(const pmix_info_t *info, size_t count, int *signal)
{
	static const struct {
		const char *key;
		int signal;
	} actions[] = {
		{ PMIX_JOB_CTRL_KILL, SIGKILL },
		{ PMIX_JOB_CTRL_TERMINATE, SIGTERM },
		{ PMIX_JOB_CTRL_PAUSE, SIGSTOP },
		{ PMIX_JOB_CTRL_RESUME, SIGCONT },
	};
	const long long number = directive_integer(info, count, PMIX_JOB_CTRL_SIGNAL);

	if (directive_find(info, count, PMIX_JOB_CTRL_SIGNAL)) {
		*signal = (int)number;
		return number > 0 && number < NSIG ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM;
	}
	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		*signal = actions[i].signal;
		if (directive_is_set(info, count, actions[i].key))
			return PMIX_SUCCESS;
	}
	return PMIX_ERR_NOT_SUPPORTED;
}

static void reply(pmix_status_t unused, void *context)
{
	struct call *call = context;

	open_calls_release(call->size);
	call->done(call->status, NULL, 0, call->context, NULL, NULL);
	free(call);
}

static rpc_reply_fn on_sent;

/* Sends the next run of targets that share a namespace. */
static void send_next(struct call *call)
{
	const char *nspace = call->targets->nspace;
	struct writer body = { 0 };

	write_u32(&body, (uint32_t)call->signal);
	for (; call->targets < call->end && strcmp(call->targets->nspace, nspace) == 0;
	     call->targets++)
		write_u32(&body, call->targets->rank == PMIX_RANK_WILDCARD ? RPC_ALL
									   : call->targets->rank);
	namespaces_ask(nspace, TOPIC_SIGNAL, &body, call->timeout_ms, on_sent, call);
}

static void on_sent(void *context, enum rpc_status status, struct reader *body)
{
	struct call *call = context;

	call->status = pmix_status_of(status);
	if (status == RPC_OK && call->targets < call->end)
		send_next(call);
	else
		shift_to_pmix(reply, call);
}

/* An undefined rank has the number that the head takes for all. */
static bool are_ranks(const pmix_proc_t targets[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (targets[i].rank > PMIX_RANK_VALID && targets[i].rank != PMIX_RANK_WILDCARD)
			return false;
	return true;
}

pmix_status_t job_control_upcall(const pmix_proc_t *requester, const pmix_proc_t targets[],
				 size_t target_count, const pmix_info_t directives[],
				 size_t directive_count, pmix_info_cbfunc_t done, void *context)
{
	struct call *call;
	pmix_status_t status;
	int signal;

	if (directives_refused(directives, directive_count, directive_keys))
		return PMIX_ERR_NOT_SUPPORTED;
	if (!are_ranks(targets, target_count))
		return PMIX_ERR_BAD_PARAM;
	status = read_signal(directives, directive_count, &signal);
	if (status != PMIX_SUCCESS)
		return status;
	if (!open_calls_admit(target_count * sizeof(*targets)))
		return PMIX_ERR_OUT_OF_RESOURCE;
	call = NEW(struct call, .size = target_count * sizeof(*targets), .signal = signal,
		   .timeout_ms = directives_of(directives, directive_count).timeout_ms,
		   .done = done, .context = context);
	call->targets = target_count ? targets : &call->own_step;
	call->end = call->targets + (target_count ? target_count : 1);
	PMIX_LOAD_PROCID(&call->own_step, requester->nspace, PMIX_RANK_WILDCARD);
	send_next(call);
	return PMIX_SUCCESS;
}

static bool is_target(struct reader ranks, uint32_t rank)
{
	while (ranks.rest.size && !ranks.failed) {
		const uint32_t target = read_u32(&ranks);

		if (!ranks.failed && (target == rank || target == RPC_ALL))
			return true;
	}
	return false;
}

void job_control_on_signal(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	const int signal = (int)read_below(body, NSIG);

	tasks_read_notes(); /* the pid of one that has ended may be another's by now */
	for (uint32_t i = 0; i < local.count; i++)
		if (tasks_pid(i) && !ranks_state(&this_agent, local.ranks[i]).has_ended &&
		    is_target(*body, local.ranks[i]))
			kill(tasks_pid(i), signal);
}
