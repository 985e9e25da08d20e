/* PMI-2's node attributes: keys that a node's ranks share with no barrier, and may wait for. */
#include "agent/core/ranks.h"
#include "agent/local/process.h"
#include "agent/pmi/handlers.h"
#include "agent/pmi/store.h"
#include "util/text.h"

static struct {
	struct pmi_store store;
	struct pmi_calls waiting;
	uint32_t waiting_count;
} attributes = { .waiting = TAILQ_HEAD_INITIALIZER(attributes.waiting) };

/* With those that are there from the start. A list that is too long for a value is left out. */
static struct pmi_store *store_for(const struct pmi_call *call)
{
	struct pmi_store *store =
		call->session->is_apart ? &call->session->node_attributes : &attributes.store;
	struct rank_list local = job_local_ranks(&this_agent.job);
	char list[PMI_MAX_VALUE + 1] = "";

	if (store->size)
		return store;
	pmi_store_put(store, "localRanksCount", pmi_number(local.count).text);
	for (uint32_t i = 0; i < local.count; i++)
		text_append(list, sizeof(list), i ? ",%u" : "%u", local.ranks[i]);
	if (strlen(list) < PMI_MAX_VALUE)
		pmi_store_put(store, "localRanks", list);
	return store;
}

static const char *value_for(const struct pmi_call *call)
{
	return pmi_store_get(store_for(call), pmi_value(&call->request, "key"));
}

static void end_waits(bool also_unmet)
{
	for (struct pmi_call *call = TAILQ_FIRST(&attributes.waiting), *next; call; call = next) {
		const char *value = value_for(call);

		next = TAILQ_NEXT(call, waiting);
		if (value || also_unmet) {
			TAILQ_REMOVE(&attributes.waiting, call, waiting);
			attributes.waiting_count--;
			pmi_answer_get(call, value);
		}
	}
}

/* Once each of the node's ranks waits or is gone, nobody is left to put anything. */
void pmi_review_attribute_waits(void)
{
	if (attributes.waiting_count + ranks_count_gone(&this_agent) >=
	    job_local_ranks(&this_agent.job).count)
		end_waits(true);
}

void pmi_on_put_node_attribute(struct pmi_call *call)
{
	if (!pmi_admit_put(call, store_for(call)->size))
		return;
	pmi_store_put(store_for(call), pmi_value(&call->request, "key"),
		      pmi_value(&call->request, "value"));
	pmi_answer(call, NULL, 0);
	end_waits(false);
}

void pmi_on_get_node_attribute(struct pmi_call *call)
{
	const char *wait = pmi_value(&call->request, "wait");

	if (value_for(call) || !wait || strcasecmp(wait, "TRUE") != 0) {
		pmi_answer_get(call, value_for(call));
		return;
	}
	TAILQ_INSERT_TAIL(&attributes.waiting, call, waiting);
	attributes.waiting_count++;
	pmi_review_attribute_waits();
}
