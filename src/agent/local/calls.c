#include "agent/local/calls.h"

#include "agent/local/process.h"
#include "util/clock.h"

/* For each rank. Only a rank that makes many non-blocking calls has more, and those go unnoted. */
#define MOST_CALLS 8

struct call {
	const struct call_type *type;
	uint64_t connection, tag, since_ms;
};

struct rank {
	uint32_t pid, count;
	struct call open[MOST_CALLS]; /* oldest first */
};

static struct {
	pthread_mutex_t lock;
	struct rank *ranks; /* as in job_local_ranks() */
	uint64_t started_ms;
} calls = { .lock = PTHREAD_MUTEX_INITIALIZER };

void calls_init(void)
{
	calls.ranks = must(calloc(job_local_ranks(&this_agent.job).count, sizeof(*calls.ranks)));
	calls.started_ms = clock_ms();
}

/* Locks, unless the rank is not local. */
static struct rank *lock_rank(uint32_t number)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	const uint32_t index = rank_list_find(local, number);

	if (!calls.ranks || index == local.count)
		return NULL;
	pthread_mutex_lock(&calls.lock);
	return &calls.ranks[index];
}

void calls_begin(struct call_id id, const struct call_type *type, uint32_t pid)
{
	struct rank *rank = lock_rank(id.rank);

	if (!rank)
		return;
	rank->pid = pid;
	if (rank->count < MOST_CALLS)
		rank->open[rank->count++] =
			(struct call){ type, id.connection, id.tag, clock_ms() };
	pthread_mutex_unlock(&calls.lock);
}

static void remove_calls(struct call_id id, bool any_tag)
{
	struct rank *rank = lock_rank(id.rank);
	uint32_t kept = 0;

	if (!rank)
		return;
	for (uint32_t i = 0; i < rank->count; i++)
		if (rank->open[i].connection != id.connection ||
		    (!any_tag && rank->open[i].tag != id.tag))
			rank->open[kept++] = rank->open[i];
	rank->count = kept;
	pthread_mutex_unlock(&calls.lock);
}

void calls_end(struct call_id id)
{
	remove_calls(id, false);
}

void calls_end_all(uint32_t rank, uint64_t connection)
{
	remove_calls((struct call_id){ rank, connection, 0 }, true);
}

struct rank_calls calls_of(uint32_t index)
{
	const struct rank *rank = &calls.ranks[index];
	struct rank_calls result = { .since_ms = calls.started_ms };

	pthread_mutex_lock(&calls.lock);
	result.pid = rank->pid;
	if (rank->count) {
		result.oldest = rank->open[0].type;
		result.since_ms = rank->open[0].since_ms;
	}
	pthread_mutex_unlock(&calls.lock);
	return result;
}
