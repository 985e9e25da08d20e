#include "agent/data/kin_fetch.h"

#include "agent/codec/directives.h"
#include "agent/codec/entries.h"
#include "agent/core/agent.h"
#include "agent/core/job_table.h"
#include "agent/core/post.h"

/* The post keeps its time, and sees to a node that goes. */
struct fetch {
	kin_fetch_done_fn *done;
	void *context;
};

struct upcall {
	pmix_modex_cbfunc_t done;
	void *context;
};

/* The data of a step that has ended is gone with it. */
static void on_answer(void *context, enum post_status status, struct reader *body)
{
	struct fetch *fetch = context;
	pmix_status_t result = (pmix_status_t)read_u32(body);

	if (status != POST_OK)
		result = post_status_to_pmix(status == POST_UNREACHABLE ? POST_NOT_FOUND : status);
	fetch->done(fetch->context, result, body->rest);
	free(fetch);
}

void kin_fetch(const char *nspace, struct fetch_terms terms, kin_fetch_done_fn *done, void *context)
{
	const struct kin *kin = kin_find(nspace);
	struct writer request = { 0 };
	struct fetch *fetch;

	if (!kin || terms.rank >= kin->info.layout.rank_count) {
		done(context, PMIX_ERR_NOT_FOUND, (struct bytes){ 0 });
		return;
	}
	fetch = must(malloc(sizeof(*fetch)));
	*fetch = (struct fetch){ done, context };
	write_u32(&request, terms.rank);
	write_u32(&request, terms.least_version);
	post_ask((struct address){ kin->step, kin->info.layout.node_of[terms.rank] }, POST_FETCH,
		 &request, terms.timeout_ms, on_answer, fetch);
}

static void hand_to_libpmix(void *context, pmix_status_t status, struct bytes entries)
{
	struct upcall *upcall = context;
	struct writer packed = { 0 };
	struct bytes bytes;
	char *copy = NULL;

	entries_pack(&packed, ENCODING_NATIVE, entries);
	bytes = must_write(&packed);
	if (bytes.size)
		copy = memcpy(must(malloc(bytes.size)), bytes.data, bytes.size);
	else if (status == PMIX_SUCCESS) /* with no data, libpmix would look for the job's own */
		status = PMIX_ERR_NOT_FOUND;
	upcall->done(status, copy, bytes.size, upcall->context, free, copy);
	writer_free(&packed);
	free(upcall);
}

pmix_status_t kin_fetch_upcall(const pmix_proc_t *proc, const pmix_info_t info[], size_t info_count,
			       pmix_modex_cbfunc_t done, void *context)
{
	const struct fetch_terms terms = {
		.rank = proc->rank,
		.least_version = 1,
		.timeout_ms = directives_of_exchange(info, info_count).timeout_ms,
	};
	struct upcall *upcall;

	if (directives_refused_for_get(info, info_count))
		return PMIX_ERR_NOT_SUPPORTED;
	if (!kin_find(proc->nspace))
		return PMIX_ERR_NOT_FOUND;
	upcall = must(malloc(sizeof(*upcall)));
	*upcall = (struct upcall){ done, context };
	kin_fetch(proc->nspace, terms, hand_to_libpmix, upcall);
	return PMIX_SUCCESS;
}
