/*
 * The job's key-value space, and the barrier that shares it. A barrier is a fence that gathers what
 * each node's ranks have put since the last one. So every node has it all, and a get is local.
 */
#include <pmix.h>

#include "agent/agent.h"
#include "agent/fence.h"
#include "agent/pmi/commands.h"
#include "agent/pmi/store.h"
#include "agent/ranks.h"
#include "util/text.h"

/* A fence's result, on its way to the main thread. */
struct outcome {
	pmix_status_t status;
	struct bytes puts;
	pmix_release_cbfunc_t release;
	void *owner;
};

struct ring_key {
	char text[PMI_MAX_KEY];
};

static struct {
	struct pmi_store store;
	struct writer unshared; /* keys and values, in turn */
	size_t unshared_size;
	struct pmi_calls in_barrier;
	uint32_t in_count;
	bool exchanging;
} space = { .in_barrier = TAILQ_HEAD_INITIALIZER(space.in_barrier) };

static void put(const char *key, const char *value)
{
	pmi_store_put(&space.store, key, value);
	write_text(&space.unshared, key);
	write_text(&space.unshared, value);
	space.unshared_size += strlen(key) + strlen(value);
}

/* Refuses the call if not. */
static bool is_for_this_job(struct pmi_call *call)
{
	const char *job =
		pmi_value(&call->request, call->request.version == PMI_1 ? "kvsname" : "jobid");

	if (!job || !job[0] || strcmp(job, agent.job.nspace) == 0)
		return true;
	pmi_refuse(call, "the keys of another job (%s) are not supported", job);
	return false;
}

bool pmi_admit_put(struct pmi_call *call, size_t used)
{
	if (strlen(pmi_value(&call->request, "key")) > PMI_MAX_KEY)
		pmi_refuse(call, "a key is longer than %d bytes", PMI_MAX_KEY);
	else if (strlen(pmi_value(&call->request, "value")) > PMI_MAX_VALUE)
		pmi_refuse(call, "a value is longer than %d bytes", PMI_MAX_VALUE);
	else if (used >= (size_t)PMI_MAX_PUT_MIB << 20)
		pmi_refuse(call, "this node's ranks have put more than %d MiB", PMI_MAX_PUT_MIB);
	else
		return true;
	return false;
}

void pmi_on_put(struct pmi_call *call)
{
	if (!is_for_this_job(call) || !pmi_admit_put(call, space.unshared_size))
		return;
	put(pmi_value(&call->request, "key"), pmi_value(&call->request, "value"));
	pmi_answer(call, NULL, 0);
}

void pmi_on_get(struct pmi_call *call)
{
	const char *key = pmi_value(&call->request, "key");
	const char *value = pmi_store_get(&space.store, key);

	if (!value)
		value = pmi_parent_gift(key);
	if (!value)
		value = pmi_job_attribute(key);
	if (is_for_this_job(call))
		pmi_answer_get(call, value);
}

static struct ring_key ring_key(const char *side, uint32_t rank)
{
	struct ring_key key;

	text_format(key.text, sizeof(key.text), "PMI_%s-%u", side, rank);
	return key;
}

/* Each rank gets what its neighbours have offered towards it. */
static void answer_ring(struct pmi_call *call)
{
	uint32_t rank = call->session->rank, size = agent.job.layout.rank_count;
	const char *left =
		pmi_store_get(&space.store, ring_key("ring-right", (rank + size - 1) % size).text);
	const char *right =
		pmi_store_get(&space.store, ring_key("ring-left", (rank + 1) % size).text);

	if (left && right)
		pmi_answer(call, PMI_FIELDS({ "ring-count", pmi_number(rank).text },
					    { "ring-left", left }, { "ring-right", right }));
	else
		pmi_refuse(call, "a neighbour entered a fence, not the ring");
}

static void merge(struct bytes puts)
{
	struct reader reader = reader_of(puts);

	while (reader.rest.size && !reader.failed) {
		const char *key = read_text(&reader);
		const char *value = read_text(&reader);

		if (!reader.failed)
			pmi_store_put(&space.store, key, value);
	}
}

static void finish_barrier(void *argument)
{
	struct outcome *outcome = argument;
	struct pmi_call *call;

	if (outcome->puts.size)
		merge(outcome->puts);
	if (outcome->release)
		outcome->release(outcome->owner);
	while ((call = TAILQ_FIRST(&space.in_barrier))) {
		TAILQ_REMOVE(&space.in_barrier, call, waiting);
		if (outcome->status != PMIX_SUCCESS)
			pmi_refuse(call, "the barrier failed (%s)",
				   PMIx_Error_string(outcome->status));
		else if (strcmp(pmi_command(&call->request), "ring") == 0)
			answer_ring(call);
		else
			pmi_answer(call, NULL, 0);
	}
	space.in_count = 0;
	space.exchanging = false;
	free(outcome);
}

/* Any thread. */
static void on_exchanged(pmix_status_t status, const char *data, size_t size, void *context,
			 pmix_release_cbfunc_t release, void *owner)
{
	struct outcome *outcome = must(malloc(sizeof(*outcome)));

	*outcome = (struct outcome){ status, { (const uint8_t *)data, size }, release, owner };
	agent_post(finish_barrier, outcome, 0);
}

static void exchange(void)
{
	struct bytes puts = must_write(&space.unshared);
	char *copy = puts.size ? memcpy(must(malloc(puts.size)), puts.data, puts.size) : NULL;

	writer_free(&space.unshared);
	space.unshared_size = 0;
	space.exchanging = true;
	fence_exchange("pmi", NULL, 0, (struct directives){ .collect = true }, copy, puts.size,
		       on_exchanged, NULL);
}

/* With a local rank gone, the fence begins without it: it is then held, and the head hears of it.
 */
void pmi_review_barrier(void)
{
	struct rank_run all = { 0, agent.job.layout.rank_count };

	if (space.in_count && !space.exchanging &&
	    (space.in_count == job_local_ranks(&agent.job).count ||
	     ranks_any_gone(&(struct rank_set){ &all, 1 })))
		exchange();
}

/* Refuses the call if so. */
static bool is_in_already(struct pmi_call *call)
{
	const struct pmi_call *other;

	if (call->session->open_calls == 1)
		return false;
	TAILQ_FOREACH(other, &space.in_barrier, waiting)
		if (other->session == call->session)
			break;
	if (other)
		pmi_refuse(call, "it is in a barrier already");
	return other != NULL;
}

static void enter(struct pmi_call *call)
{
	TAILQ_INSERT_TAIL(&space.in_barrier, call, waiting);
	space.in_count++;
	pmi_review_barrier();
}

void pmi_on_barrier(struct pmi_call *call)
{
	if (!is_in_already(call))
		enter(call);
}

void pmi_on_ring(struct pmi_call *call)
{
	static const char *const sides[] = { "ring-left", "ring-right" };

	if (is_in_already(call))
		return;
	for (size_t i = 0; i < COUNT_OF(sides); i++)
		put(ring_key(sides[i], call->session->rank).text,
		    pmi_value(&call->request, sides[i]));
	enter(call);
}
