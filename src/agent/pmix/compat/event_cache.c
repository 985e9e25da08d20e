#include "agent/pmix/compat/event_cache.h"

#include "agent/codec/directives.h"
#include "agent/local/process.h"
#include "util/clock.h"

#define SMALL_EVENT ((size_t)16 << 10) /* 512 of these need no budget */
#define LARGE_BUDGET ((size_t)8 << 20) /* for each period in which libpmix forgets them */
#define LEAK_BUDGET ((size_t)4 << 20)  /* for the agent's life */
#define LEAK_OVERHEAD 4096

static struct {
	pthread_mutex_t lock;
	uint64_t period_end_ms;
	size_t large, leaked;
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* libpmix counts a wildcard as this node's ranks. */
static bool are_all_here(const pmix_proc_t targets[], size_t count)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);

	for (size_t i = 0; i < count; i++)
		if (targets[i].rank <= PMIX_RANK_VALID &&
		    (strcmp(targets[i].nspace, this_agent.job.nspace) != 0 ||
		     rank_list_find(local, targets[i].rank) == local.count))
			return false;
	return true;
}

/* PMIx's own codes are exempt: libpmix listens for a group's only while it is in the call. */
static bool counts_as_leak(pmix_status_t code, struct info_array info)
{
	const pmix_info_t *range = directive_find(info.items, info.count, PMIX_EVENT_CUSTOM_RANGE);
	const pmix_data_array_t *array;

	if (!range || (code < 0 && code > PMIX_EXTERNAL_ERR_BASE))
		return false;
	if (range->value.type == PMIX_PROC)
		return range->value.data.proc && are_all_here(range->value.data.proc, 1);
	array = range->value.type == PMIX_DATA_ARRAY ? range->value.data.darray : NULL;
	return array && array->type == PMIX_PROC && are_all_here(array->array, array->size);
}

static bool spend(size_t *used, size_t budget, size_t size)
{
	const bool fits = size <= budget - *used;

	*used += fits ? size : 0;
	return fits;
}

bool event_cache_admit(pmix_status_t code, struct info_array info, size_t size)
{
	bool is_admitted;

	pthread_mutex_lock(&cache.lock);
	if (clock_ms() >= cache.period_end_ms) {
		cache.period_end_ms = clock_ms() + LIMIT_EVENT_CACHE_MS;
		cache.large = 0;
	}
	if (counts_as_leak(code, info))
		is_admitted = spend(&cache.leaked, LEAK_BUDGET, size + LEAK_OVERHEAD);
	else
		is_admitted = size <= SMALL_EVENT || spend(&cache.large, LARGE_BUDGET, size);
	pthread_mutex_unlock(&cache.lock);
	return is_admitted;
}
