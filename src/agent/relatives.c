#include "agent/relatives.h"

#include <stdlib.h>

#include "agent/agent.h"

struct search {
	relatives_list_fn *listed;
	post_reply_fn *done;
	void *context;
};

static void answer(void *context)
{
	struct search *search = context;

	if (search->listed)
		search->listed(search->context, PMIX_SUCCESS, agent.job.nspace);
	else
		search->done(search->context, POST_NOT_FOUND, &(struct reader){ 0 });
	free(search);
}

static void start(struct search search)
{
	struct search *copy = must(malloc(sizeof(*copy)));

	*copy = search;
	agent_post(answer, copy, 0);
}

void relatives_list(unsigned timeout_ms, relatives_list_fn *done, void *context)
{
	start((struct search){ .listed = done, .context = context });
}

void relatives_ask(const char *nspace, enum post_kind kind, struct writer *body,
		   unsigned timeout_ms, post_reply_fn *done, void *context)
{
	if (strcmp(nspace, agent.job.nspace) == 0) {
		post_ask(OWN_HEAD, kind, body, timeout_ms, done, context);
		return;
	}
	writer_free(body);
	start((struct search){ .done = done, .context = context });
}
