#include "agent/pmix/upcalls/namespaces.h"

#include <stdlib.h>

#include "agent/core/agent.h"
#include "agent/core/job_table.h"

struct refusal {
	post_reply_fn *done;
	void *context;
};

static void refuse(void *context)
{
	struct refusal *refusal = context;

	refusal->done(refusal->context, POST_NOT_FOUND, &(struct reader){ 0 });
	free(refusal);
}

void namespaces_ask(const char *nspace, enum post_kind kind, struct writer *body,
		    unsigned timeout_ms, post_reply_fn *done, void *context)
{
	const struct kin *kin = kin_find(nspace);
	struct refusal *refusal;

	if (kin || strcmp(nspace, agent.job.nspace) == 0) {
		post_ask(kin ? (struct address){ kin->step, POST_HEAD } : OWN_HEAD, kind, body,
			 timeout_ms, done, context);
		return;
	}
	writer_free(body);
	refusal = must(malloc(sizeof(*refusal)));
	*refusal = (struct refusal){ done, context };
	agent_post(refuse, refusal, 0);
}

/* The root does not know our own name before a first spawn. */
struct writer namespaces_list(struct reader steps, const char *wanted)
{
	struct writer list = { 0 };

	if (!*wanted || strcmp(wanted, agent.job.nspace) == 0)
		write_text(&list, agent.job.nspace);
	while (steps.rest.size && !steps.failed) {
		const char *nspace = read_text(&steps);

		if (!steps.failed && strcmp(nspace, agent.job.nspace) != 0 &&
		    (!*wanted || strcmp(wanted, nspace) == 0))
			write_text(&list, nspace);
	}
	return list;
}

void namespaces_add_names(struct info_list list, struct reader steps)
{
	struct writer names = { 0 };

	while (steps.rest.size) {
		const char *nspace = read_text(&steps);

		write_raw(&names, nspace, strlen(nspace));
		write_u8(&names, steps.rest.size ? ',' : '\0');
	}
	info_add_text(list, PMIX_QUERY_NAMESPACES, (const char *)must_write(&names).data);
	writer_free(&names);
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
