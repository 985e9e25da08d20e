#include "agent/coll/cross_step.h"

#include <stdlib.h>

#include "agent/core/agent.h"
#include "agent/core/job_table.h"
#include "agent/core/post.h"
#include "agent/core/ranks.h"
#include "agent/spawn/startup.h"

/* The root's head gives up this much sooner than we do, so that all nodes get the same answer. */
#define HEAD_START_MS 100

struct participant {
	uint32_t step;
	uint32_t rank; /* or the wildcard */
	uint32_t step_size;
};

struct attendance {
	bool wants_token;
	pmix_modex_cbfunc_t done;
	void *context;
};

bool meeting_is_needed(const pmix_proc_t procs[], size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(procs[i].nspace, agent.job.nspace) != 0)
			return true;
	return false;
}

static bool identify(const pmix_proc_t *proc, struct participant *participant)
{
	const struct kin *kin = kin_find(proc->nspace);

	*participant = (struct participant){ kin ? kin->step : birth_own_step(), proc->rank,
					     kin ? kin->info.layout.rank_count
						 : agent.job.layout.rank_count };
	return (kin || strcmp(proc->nspace, agent.job.nspace) == 0) &&
	       (proc->rank == PMIX_RANK_WILDCARD || proc->rank < participant->step_size);
}

static int compare_steps(const void *a, const void *b)
{
	return compare_u32(&((const struct participant *)a)->step,
			   &((const struct participant *)b)->step);
}

/* Of participants that are all of one step. */
static struct rank_set ranks_of(const struct participant *list, size_t count)
{
	uint32_t *ranks = must(calloc(count, sizeof(*ranks)));
	bool everyone = false;
	struct rank_set set;

	for (size_t i = 0; i < count; i++) {
		everyone |= list[i].rank == PMIX_RANK_WILDCARD;
		ranks[i] = everyone ? 0 : list[i].rank;
	}
	must(rank_set_of(&set, ranks, count) ? set.runs : NULL);
	free(ranks);
	if (everyone) {
		set.runs[0] = (struct rank_run){ 0, list[0].step_size };
		set.run_count = 1;
	}
	return set;
}

/* Writes the steps in their order, so that all nodes agree. False if a local rank is missing. */
static bool write_steps(struct participant *list, size_t count, struct writer *name)
{
	bool is_whole = true;

	qsort(list, count, sizeof(*list), compare_steps);
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct rank_set ranks;

		while (end < count && list[end].step == list[first].step)
			end++;
		ranks = ranks_of(&list[first], end - first);
		write_u32(name, list[first].step);
		rank_set_write(&ranks, name);
		if (list[first].step == birth_own_step())
			is_whole = !ranks_any_gone(&ranks);
		rank_set_free(&ranks);
	}
	return is_whole;
}

static void on_reply(void *context, enum post_status status, struct reader *body)
{
	struct attendance *attendance = context;
	const size_t size = attendance->wants_token && status == POST_OK ? sizeof(uint64_t) : 0;
	char *token = size ? must(malloc(size)) : NULL;

	if (token)
		read_raw(body, token, size);
	attendance->done(post_status_to_pmix(status), token, size, attendance->context, free,
			 token);
	free(attendance);
}

static void ask_root(const char *purpose, struct participant *list, size_t count,
		     struct directives directives, uint64_t token, struct attendance *attendance)
{
	const unsigned limit_ms = directives.timeout_ms;
	struct writer body = { 0 }, steps = { 0 };
	const bool is_whole = write_steps(list, count, &steps) && !directives.incomplete;
	const struct bytes written = must_write(&steps);

	write_u32(&body, limit_ms > HEAD_START_MS ? limit_ms - HEAD_START_MS : limit_ms);
	write_u64(&body, token);
	write_u8(&body, is_whole);
	write_text(&body, purpose);
	write_raw(&body, written.data, written.size);
	writer_free(&steps);
	post_ask(ROOT_HEAD, POST_MEET, &body, limit_ms, on_reply, attendance);
}

void meeting_join(const char *purpose, const pmix_proc_t procs[], size_t count,
		  struct directives directives, const uint64_t *token, pmix_modex_cbfunc_t done,
		  void *context)
{
	struct participant *list = must(calloc(count, sizeof(*list)));
	size_t known = 0;

	while (known < count && identify(&procs[known], &list[known]))
		known++;
	if (known == count) {
		struct attendance *attendance = must(malloc(sizeof(*attendance)));

		*attendance = (struct attendance){ token != NULL, done, context };
		ask_root(purpose, list, count, directives, token ? *token : 0, attendance);
	} else {
		done(PMIX_ERR_BAD_PARAM, NULL, 0, context, NULL, NULL);
	}
	free(list);
}
