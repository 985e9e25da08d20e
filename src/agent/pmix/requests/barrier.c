#include "agent/pmix/requests/barrier.h"

#include "agent/core/other_steps.h"
#include "agent/data/kvs.h"
#include "agent/local/process.h"
#include "agent/pmix/requests/collective.h"
#include "agent/pmix/requests/group_table.h"

static void set_connected(struct proc_list procs, bool is_connected)
{
	for (size_t i = 0; i < procs.count; i++)
		if (strcmp(procs.items[i].nspace, this_agent.job.nspace) != 0)
			other_steps_set_connected(&this_agent, procs.items[i].nspace, is_connected);
}

static void on_connected(const struct collective_call *call, struct collective_result result)
{
	set_connected(call->procs, true);
}

/*
 * Before PMIx 6, a client names a group's members by the group. After a connect's directives, PMIx
 * 6 sends the rank's data, which others fetch on demand instead.
 */
static bool join(struct request *request, const struct collective_kind *kind, const char *purpose,
		 const char *const known[])
{
	struct proc_list procs = message_read_procs(&request->message);
	struct info_array info = message_read_info(&request->message);
	struct collective_call *call;

	if (directives_have_bad_limit(info.items,
				      info.count)) { /* the others wait for a better call */
		connection_reply_status(request->caller, PMIX_ERR_BAD_PARAM);
		info_array_release(&info);
		free(procs.items);
		return true;
	}
	kvs_on_collective(&this_agent, request->caller->client.rank);
	group_table_expand(&procs, request->caller->client.rank);
	if (kind->on_success != on_connected) /* Open MPI disconnects with a fence */
		set_connected(procs, false);
	call = NEW(struct collective_call, .kind = kind, .caller = *request->caller,
		   .purpose = must(strdup(purpose)), .procs = procs,
		   .directives.timeout_ms = directives_of(info.items, info.count).timeout_ms,
		   .refusal = directives_refused(info.items, info.count, known)
				      ? PMIX_ERR_NOT_SUPPORTED
				      : PMIX_SUCCESS);
	if (kind->is_fence)
		call->directives =
			directives_of_exchange(info.items, info.count, this_agent.settings.timeout);
	info_array_release(&info);
	collective_join(call);
	return true;
}

bool barrier_on_fence(struct request *request)
{
	static const char *const known[] = { PMIX_COLLECT_DATA, PMIX_TIMEOUT, NULL };
	static const struct collective_kind fence = { .is_fence = true };

	return join(request, &fence, "", known);
}

static bool join_plain(struct request *request, const struct collective_kind *kind,
		       const char *purpose)
{
	static const char *const known[] = { PMIX_TIMEOUT, NULL };

	return join(request, kind, purpose, known);
}

bool barrier_on_connect(struct request *request)
{
	static const struct collective_kind connect = { .on_success = on_connected };

	return join_plain(request, &connect, PURPOSE_CONNECT);
}

bool barrier_on_disconnect(struct request *request)
{
	static const struct collective_kind disconnect = { .is_fence = false };

	return join_plain(request, &disconnect, PURPOSE_DISCONNECT);
}
