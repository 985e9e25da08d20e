#include "agent/connect.h"

#include "agent/agent.h"
#include "agent/collective.h"
#include "agent/directives.h"
#include "agent/group_table.h"
#include "step/post.h"

/* PMIx 6 sends a rank's data after the directives. Ranks fetch that on demand. */
static bool join(struct request *request, const char *purpose)
{
	static const char *const known[] = { PMIX_TIMEOUT, NULL };
	static const struct collective_kind barrier = { NULL, NULL };
	struct collective_call *call = must(malloc(sizeof(*call)));
	struct proc_list procs = message_read_procs(&request->message);
	struct info_array info = message_read_info(&request->message);

	group_table_expand(&procs, request->caller->client.rank);
	*call = (struct collective_call){
		.kind = &barrier,
		.caller = *request->caller,
		.purpose = must(strdup(purpose)),
		.procs = procs,
		.timeout_ms = directives_of(info.items, info.count).timeout_ms,
		.refusal = directives_refused(info.items, info.count, known)
				   ? PMIX_ERR_NOT_SUPPORTED
				   : PMIX_SUCCESS,
	};
	info_array_release(&info);
	collective_join(call);
	return true;
}

bool connect_on_request(struct request *request)
{
	return join(request, PURPOSE_CONNECT);
}

bool disconnect_on_request(struct request *request)
{
	return join(request, PURPOSE_DISCONNECT);
}
