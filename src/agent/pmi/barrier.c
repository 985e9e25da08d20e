/*
 * PMI's barriers, over the job or a group, and PMI-2's ring. Once a node's members are in, a fence
 * gathers what each node has put since the group's last barrier.
 */
#include <pmix.h>
#include <search.h>

#include "agent/coll/fence.h"
#include "agent/core/late_ranks.h"
#include "agent/core/ranks.h"
#include "agent/local/process.h"
#include "agent/pmi/group.h"
#include "agent/pmi/handlers.h"
#include "agent/pmi/kvs.h"
#include "agent/pmi/pmi.h"
#include "util/text.h"

/* The barriers of one group, which follow each other. Kept to the agent's end. */
struct barrier {
	struct pmi_group group; /* first: the key of the tree */
	uint32_t local_count;   /* of its members */
	uint64_t shared_until;  /* the group has this node's puts up to then */

	/* Of the current barrier. */
	struct pmi_calls entered;
	uint32_t entered_count;
	LIST_ENTRY(barrier) open; /* while a call has entered */
	bool is_exchanging;
	uint64_t sharing_until;

	struct pmi_calls early; /* from another thread of a rank that has entered */
};

struct ring_key {
	char text[PMI_MAX_KEY];
};

static struct {
	void *all; /* a tsearch() tree */
	LIST_HEAD(, barrier) open;
} barriers;

static int compare_groups(const void *a, const void *b)
{
	const struct pmi_group *left = a, *right = b;

	if (left->ranks.run_count != right->ranks.run_count)
		return compare_u32(&left->ranks.run_count, &right->ranks.run_count);
	if (strcmp(left->tag, right->tag) != 0)
		return strcmp(left->tag, right->tag);
	return memcmp(left->ranks.runs, right->ranks.runs,
		      left->ranks.run_count * sizeof(*left->ranks.runs));
}

/* Takes the group's ranks. */
static struct barrier *barrier_of(struct pmi_group *group)
{
	struct barrier *const *found = tfind(group, &barriers.all, compare_groups), *barrier;
	const struct rank_list local = job_local_ranks(&this_agent.job);

	if (found) {
		rank_set_free(&group->ranks);
		return *found;
	}
	barrier = must(calloc(1, sizeof(*barrier)));
	barrier->group = *group;
	for (uint32_t i = 0; i < local.count; i++)
		barrier->local_count += rank_set_has(&group->ranks, local.ranks[i]);
	TAILQ_INIT(&barrier->entered);
	TAILQ_INIT(&barrier->early);
	must(tsearch(barrier, &barriers.all, compare_groups));
	return barrier;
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
	const uint32_t rank = call->session->rank, size = this_agent.job.layout.rank_count;
	const char *left = pmi_kvs_get(ring_key("ring-right", (rank + size - 1) % size).text);
	const char *right = pmi_kvs_get(ring_key("ring-left", (rank + 1) % size).text);

	if (left && right)
		pmi_answer(call, PMI_FIELDS({ "ring-count", pmi_number(rank).text },
					    { "ring-left", left }, { "ring-right", right }));
	else
		pmi_refuse(call, "a neighbour entered a fence, not the ring");
}

static void answer(struct pmi_call *call)
{
	if (strcmp(pmi_command(&call->request), "ring") == 0)
		answer_ring(call);
	else
		pmi_answer(call, NULL, 0);
}

static void answer_all(struct barrier *barrier, pmix_status_t status)
{
	struct pmi_call *call;

	while ((call = TAILQ_FIRST(&barrier->entered))) {
		TAILQ_REMOVE(&barrier->entered, call, waiting);
		if (status != PMIX_SUCCESS)
			pmi_refuse(call, "the barrier failed (%s)", PMIx_Error_string(status));
		else
			answer(call);
	}
	barrier->entered_count = 0;
	barrier->is_exchanging = false;
	LIST_REMOVE(barrier, open);
}

static void enter(struct barrier *barrier, struct pmi_call *call);

static void on_exchanged(void *context, pmix_status_t status, struct bytes puts)
{
	struct barrier *barrier = context;
	struct pmi_calls early = TAILQ_HEAD_INITIALIZER(early);
	struct pmi_call *call;

	if (status == PMIX_SUCCESS)
		barrier->shared_until = barrier->sharing_until;
	if (puts.size)
		pmi_kvs_merge(puts);
	answer_all(barrier, status);

	TAILQ_CONCAT(&early, &barrier->early, waiting);
	while ((call = TAILQ_FIRST(&early))) {
		TAILQ_REMOVE(&early, call, waiting);
		enter(barrier, call);
	}
}

static void exchange(struct barrier *barrier)
{
	char purpose[sizeof("pmi ") + PMI_MAX_TAG];
	struct writer puts = { 0 };

	barrier->is_exchanging = true;
	barrier->sharing_until = pmi_kvs_export(barrier->shared_until, &puts);
	text_format(purpose, sizeof(purpose), "pmi %s", barrier->group.tag);
	fence_exchange(fence_open(&this_agent, purpose, rank_set_copy(&barrier->group.ranks)),
		       (struct directives){ 0 }, &puts, true, on_exchanged, barrier);
}

/* With a local member gone, the fence begins without it. It is then held, and the head is told. */
static void review(struct barrier *barrier)
{
	if (!barrier->is_exchanging && (barrier->entered_count == barrier->local_count ||
					ranks_any_gone(&this_agent, &barrier->group.ranks)))
		exchange(barrier);
}

void pmi_review_barriers(void)
{
	struct barrier *barrier;

	LIST_FOREACH(barrier, &barriers.open, open)
		review(barrier);
}

bool pmi_barrier_ranks_of(uint32_t rank, struct rank_set *ranks)
{
	const struct barrier *barrier;
	const struct pmi_call *call;

	LIST_FOREACH(barrier, &barriers.open, open) {
		TAILQ_FOREACH(call, &barrier->entered, waiting) {
			if (call->session->rank != rank)
				continue;
			*ranks = rank_set_copy(&barrier->group.ranks);
			return true;
		}
	}
	return false;
}

static bool has_entered(const struct barrier *barrier, const struct pmi_session *session)
{
	const struct pmi_call *call;

	if (session->open_calls == 1)
		return false;
	TAILQ_FOREACH(call, &barrier->entered, waiting)
		if (call->session == session)
			break;
	return call != NULL;
}

static void enter(struct barrier *barrier, struct pmi_call *call)
{
	if (has_entered(barrier, call->session)) {
		TAILQ_INSERT_TAIL(&barrier->early, call, waiting);
		return;
	}
	if (barrier->entered_count++ == 0) {
		LIST_INSERT_HEAD(&barriers.open, barrier, open);
		late_ranks_on_call(&this_agent, &barrier->group.ranks);
	}
	TAILQ_INSERT_TAIL(&barrier->entered, call, waiting);
	review(barrier);
}

static void enter_group(struct pmi_call *call, const char *text)
{
	struct dconn_error error;
	struct pmi_group group;

	if (!pmi_group_read(&group, text, &this_agent.job.layout, call->session->rank, &error)) {
		pmi_refuse(call, "%s", error.text);
	} else if (!call->session->is_apart) {
		enter(barrier_of(&group), call);
	} else {
		rank_set_free(&group.ranks);
		call->session->put_size = 0;
		answer(call);
	}
}

void pmi_on_barrier(struct pmi_call *call)
{
	const char *group = pmi_value(&call->request, "group");

	if (group)
		call->tag = pmi_group_tag(group);
	enter_group(call, group ? group : "WORLD");
}

void pmi_on_ring(struct pmi_call *call)
{
	static const char *const sides[] = { "ring-left", "ring-right" };

	for (size_t i = 0; i < COUNT_OF(sides); i++)
		pmi_kvs_put(ring_key(sides[i], call->session->rank).text,
			    pmi_value(&call->request, sides[i]));
	enter_group(call, "WORLD");
}
