/* A node's part is empty, or has whether it collects, its error, and its records. */
#include "agent/coll/modex.h"

#include "agent/data/dmodex.h"
#include "agent/data/kvs.h"

struct modex {
	struct agent *agent;
	uint32_t node_count;
	bool is_whole_job;
	modex_done_fn *done;
	void *context;
};

static void on_exchanged(void *context, pmix_status_t status, struct bytes data)
{
	struct modex *modex = context;
	struct agent *agent = modex->agent;
	struct reader parts = reader_of(data);
	uint32_t collecting = 0;

	while (parts.rest.size && !parts.failed && status == PMIX_SUCCESS) {
		collecting += read_u8(&parts);
		status = (pmix_status_t)read_u32(&parts);
		kvs_import(agent, read_bytes(&parts), modex->is_whole_job);
	}
	dmodex_on_fence(agent);
	if (status == PMIX_SUCCESS && collecting && collecting != modex->node_count) {
		const struct ending ending = ending_of(
			"Do all ranks agree on PMIX_COLLECT_DATA?", "a fence failed on %s (%s)",
			job_host(&agent->job), dconn_status_text(DCONN_EMISMATCH));

		agent_fault(agent, &ending);
	} else {
		modex->done(modex->context, status);
	}
	free(modex);
}

void modex_fence(struct agent *agent, struct fence *fence, struct directives directives,
		 pmix_status_t error, modex_done_fn *done, void *context)
{
	const struct rank_list local = job_local_ranks(&agent->job);
	const struct rank_run *first = fence_ranks(fence)->runs;
	const bool exports = fence_node_count(fence) > 1 && error == PMIX_SUCCESS;
	struct writer records = { 0 }, part = { 0 };

	for (uint32_t i = 0; exports && i < local.count; i++)
		if (rank_set_has(fence_ranks(fence), local.ranks[i]))
			(directives.collect ? kvs_export : kvs_export_if_replaced)(
				agent, local.ranks[i], &records);
	if (directives.collect || error != PMIX_SUCCESS || records.buffer) {
		write_u8(&part, directives.collect);
		write_u32(&part, (uint32_t)error);
		write_u32(&part, (uint32_t)must_write(&records).size);
		write_moved(&part, &records);
	}
	fence_exchange(fence, directives, &part, false, on_exchanged,
		       NEW(struct modex, agent, fence_node_count(fence),
			   first->end - first->first == agent->job.layout.rank_count, done,
			   context));
}
