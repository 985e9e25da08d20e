/* A node's part is empty, or has whether it collects, its error, and its records. */
#include "agent/coll/modex.h"

#include "agent/coll/fence.h"
#include "agent/core/agent.h"
#include "agent/core/uplink.h"
#include "agent/data/dmodex.h"
#include "agent/data/kvs.h"

/* More is stored by the main thread, so that libdconn's can go on passing it down the tree. */
#define MOST_BYTES_AT_ONCE (256 << 10)
#define PART_HEADER_SIZE (1 + 2 * sizeof(uint32_t))

struct modex {
	modex_done_fn *done;
	void *context;
	bool is_whole_job;
	uint32_t node_count;

	/* The result. */
	pmix_status_t status;
	struct bytes parts;
	pmix_release_cbfunc_t release;
	void *owner;
};

/* Returns how many of the nodes collect. */
static uint32_t import_parts(struct modex *modex)
{
	struct reader parts = reader_of(modex->parts);
	uint32_t collecting = 0;

	while (parts.rest.size && !parts.failed && modex->status == PMIX_SUCCESS) {
		collecting += read_u8(&parts);
		modex->status = (pmix_status_t)read_u32(&parts);
		kvs_import(read_bytes(&parts), modex->is_whole_job);
	}
	fetch_on_fence();
	return collecting;
}

static void finish(void *argument)
{
	struct modex *modex = argument;
	const uint32_t collecting = import_parts(modex);
	struct ending ending;

	if (modex->status == PMIX_SUCCESS && collecting && collecting != modex->node_count) {
		ending = ending_of("Do all ranks agree on PMIX_COLLECT_DATA?",
				   "a fence failed on %s (%s)", job_host(&agent.job),
				   dconn_status_text(DCONN_EMISMATCH));
		uplink_end_step(&ending);
	} else {
		modex->done(modex->context, modex->status);
	}
	if (modex->release)
		modex->release(modex->owner);
	free(modex);
}

static void on_exchanged(pmix_status_t status, const char *data, size_t size, void *context,
			 pmix_release_cbfunc_t release, void *owner)
{
	struct modex *modex = context;

	modex->status = status;
	modex->parts = (struct bytes){ (const uint8_t *)data, size };
	modex->release = release;
	modex->owner = owner;
	if (size > MOST_BYTES_AT_ONCE)
		agent_post(finish, modex, 0);
	else
		finish(modex);
}

static void export_records(const struct rank_set *ranks, bool collects, struct writer *records)
{
	const struct rank_list local = job_local_ranks(&agent.job);

	for (uint32_t i = 0; i < local.count; i++)
		if (rank_set_has(ranks, local.ranks[i]))
			(collects ? kvs_export : kvs_export_if_replaced)(local.ranks[i], records);
}

/* The caller frees it. */
static struct bytes part_of(bool collects, pmix_status_t error, struct bytes records)
{
	uint8_t *part;

	if (!collects && error == PMIX_SUCCESS && !records.size)
		return (struct bytes){ 0 };
	part = must(malloc(PART_HEADER_SIZE + records.size));
	part[0] = collects;
	store_u32(part + 1, (uint32_t)error);
	store_u32(part + 1 + sizeof(uint32_t), (uint32_t)records.size);
	memcpy(part + PART_HEADER_SIZE, records.data, records.size);
	return (struct bytes){ part, PART_HEADER_SIZE + records.size };
}

void modex_fence(struct proc_list procs, struct directives directives, pmix_status_t error,
		 modex_done_fn *done, void *context)
{
	struct modex *modex = must(malloc(sizeof(*modex)));
	struct writer records = { 0 };
	const struct rank_set *ranks;
	struct bytes part;

	*modex = (struct modex){ .done = done, .context = context };
	ranks = fence_ranks(procs.items, procs.count, &modex->node_count);
	if (modex->node_count > 1 && error == PMIX_SUCCESS) {
		modex->is_whole_job =
			ranks->runs[0].end - ranks->runs[0].first == agent.job.layout.rank_count;
		export_records(ranks, directives.collect, &records);
	}
	part = part_of(directives.collect, error, must_write(&records));
	writer_free(&records);
	fence_exchange("", procs.items, procs.count, directives, (char *)part.data, part.size,
		       on_exchanged, modex);
}
