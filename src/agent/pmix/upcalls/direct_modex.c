#include "agent/pmix/upcalls/direct_modex.h"

#include "agent/codec/directives.h"
#include "agent/codec/entries.h"
#include "agent/core/other_steps.h"
#include "agent/data/dmodex.h"
#include "agent/local/process.h"

struct upcall {
	pmix_modex_cbfunc_t done;
	void *context;
	struct other_step *other; /* held, since libpmix frees `context` with the namespace */
};

static void hand_to_libpmix(void *context, pmix_status_t status, struct bytes entries)
{
	struct upcall *upcall = context;
	struct writer packed = { 0 };
	struct bytes bytes;
	char *copy = NULL;

	entries_pack(&packed, ENCODING_NATIVE, entries);
	bytes = must_write(&packed);
	if (bytes.size)
		copy = must_copy(bytes.data, bytes.size);
	else if (status == PMIX_SUCCESS) /* with no data, libpmix would look for the job's own */
		status = PMIX_ERR_NOT_FOUND;
	upcall->done(status, copy, bytes.size, upcall->context, free, copy);
	writer_free(&packed);
	other_step_release(upcall->other);
	free(upcall);
}

pmix_status_t direct_modex_upcall(const pmix_proc_t *proc, const pmix_info_t info[],
				  size_t info_count, pmix_modex_cbfunc_t done, void *context)
{
	const struct dmodex_terms terms = {
		proc->nspace,
		proc->rank,
		.least_version = 1,
		.timeout_ms = directives_of_exchange(info, info_count, this_agent.settings.timeout)
				      .timeout_ms,
	};
	struct other_step *other;

	if (directives_refused_for_get(info, info_count))
		return PMIX_ERR_NOT_SUPPORTED;
	other = other_steps_hold(&this_agent, proc->nspace);
	if (!other)
		return PMIX_ERR_NOT_FOUND;
	dmodex_get(&this_agent, terms, hand_to_libpmix, NEW(struct upcall, done, context, other));
	return PMIX_SUCCESS;
}
