#include "agent/connect.h"

#include <stdlib.h>

#include "agent/agent.h"
#include "agent/fence.h"
#include "agent/meeting.h"
#include "step/post.h"

struct caller {
	pmix_op_cbfunc_t done;
	void *context;
};

static void on_met(pmix_status_t status, const char *data, size_t size, void *context,
		   pmix_release_cbfunc_t release, void *owner)
{
	struct caller *caller = context;

	caller->done(status, caller->context);
	free(caller);
	if (release)
		release(owner);
}

static pmix_status_t meet(const char *purpose, const pmix_proc_t procs[], size_t proc_count,
			  const pmix_info_t info[], size_t info_count, struct caller wanted)
{
	static const char *const known[] = { PMIX_TIMEOUT, NULL };
	struct directives directives = directives_ahead_of_libpmix(info, info_count);
	struct caller *caller = must(malloc(sizeof(*caller)));

	*caller = wanted;
	directives.collect = false;
	if (directives_refused(info, info_count, known))
		on_met(PMIX_ERR_NOT_SUPPORTED, NULL, 0, caller, NULL, NULL);
	else if (meeting_is_needed(procs, proc_count))
		meeting_join(purpose, procs, proc_count, directives, NULL, on_met, caller);
	else
		fence_exchange(purpose, procs, proc_count, directives, NULL, 0, on_met, caller);
	return PMIX_SUCCESS;
}

pmix_status_t connect_upcall(const pmix_proc_t procs[], size_t proc_count, const pmix_info_t info[],
			     size_t info_count, pmix_op_cbfunc_t done, void *context)
{
	return meet(PURPOSE_CONNECT, procs, proc_count, info, info_count,
		    (struct caller){ done, context });
}

pmix_status_t disconnect_upcall(const pmix_proc_t procs[], size_t proc_count,
				const pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
				void *context)
{
	return meet(PURPOSE_DISCONNECT, procs, proc_count, info, info_count,
		    (struct caller){ done, context });
}
