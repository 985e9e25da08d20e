#include "agent/pmix/queries/namespaces.h"

#include <stdlib.h>

#include "agent/core/other_steps.h"
#include "agent/local/process.h"

void namespaces_ask(const char *nspace, const char *topic, struct writer *body, unsigned timeout_ms,
		    rpc_reply_fn *done, void *context)
{
	uint32_t step;

	if (other_steps_layout(&this_agent, nspace, &step)) {
		rpc_call(&this_agent.rpc, (struct rpc_address){ step, RPC_HEAD }, topic, body,
			 timeout_ms, done, context);
	} else {
		writer_free(body);
		done(context, RPC_NOT_FOUND, &(struct reader){ 0 });
	}
}

/* The root does not know our own name before a first spawn. */
struct writer namespaces_list(struct reader steps, const char *wanted)
{
	struct writer list = { 0 };

	if (!*wanted || strcmp(wanted, this_agent.job.nspace) == 0)
		write_text(&list, this_agent.job.nspace);
	while (steps.rest.size && !steps.failed) {
		const char *nspace = read_text(&steps);

		if (!steps.failed && strcmp(nspace, this_agent.job.nspace) != 0 &&
		    (!*wanted || strcmp(wanted, nspace) == 0))
			write_text(&list, nspace);
	}
	return list;
}

void namespaces_add_names(struct info_list list, struct reader steps)
{
	struct writer names = { 0 };

	while (steps.rest.size)
		join_item(&names, read_text(&steps));
	info_add_joined(list, PMIX_QUERY_NAMESPACES, &names);
}

void namespaces_add_details(struct info_list list, struct reader steps)
{
	struct info_list all = info_list_start();

	while (steps.rest.size) {
		struct info_list one = info_list_start();

		info_add_text(one, PMIX_NSPACE, read_text(&steps));
		info_add_list(all, PMIX_JOB_INFO_ARRAY, one);
	}
	info_add_list(list, PMIX_QUERY_NAMESPACE_INFO, all);
}
