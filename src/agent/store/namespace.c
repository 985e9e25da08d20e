#include "agent/store/namespace.h"

#include <pmix.h>
#include <stdatomic.h>
#include <unistd.h>

#include "agent/core/other_steps.h"
#include "agent/local/process.h"
#include "agent/local/topology.h"
#include "agent/store/attributes.h"

/* libpmix takes 4 KiB for a rank's attributes, but keeps far less. */
#define RANKS_PER_BATCH 256

/* A layout's ranks, on their way to libpmix. Each call of it adds to those before. */
struct batches {
	const struct layout *layout;
	uint32_t next_rank;
	bool is_done;
	bool is_brief; /* remote ranks get only their place */
	pmix_data_array_t batch;
};

static pmix_nspace_t nspace; /* empty until it is registered */
static atomic_bool is_registered;
static struct batches own; /* libpmix's thread's */

static void check(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		agent_cannot("Is SlurmdSpoolDir full?", "%s with libpmix (%s)", what,
			     PMIx_Error_string(status));
}

/*
 * Takes the list, adds the next ranks to it, and makes it the batch. Given data for one rank,
 * libpmix no longer derives any for the others from the maps.
 */
static void fill_batch(struct batches *batches, struct info_list list)
{
	const struct layout *layout = batches->layout;

	do {
		const uint32_t rank = batches->next_rank++;
		const bool is_local = layout == &this_agent.job.layout &&
				      layout->node_of[rank] == this_agent.job.auth.node;
		struct info_list of_rank = info_list_start();

		attributes_add_place(of_rank, layout, rank);
		if (is_local)
			attributes_add_local(of_rank, rank);
		if (is_local || !batches->is_brief)
			attributes_add_numbers(of_rank, layout, rank);
		info_add_list(list, PMIX_PROC_DATA, of_rank);
	} while (batches->next_rank < layout->rank_count && batches->next_rank % RANKS_PER_BATCH);
	batches->batch = info_list_finish(list);
}

/* Frees the batch. True if there is another. */
static bool end_batch(struct batches *batches)
{
	info_array_free(&batches->batch);
	if (batches->next_rank < batches->layout->rank_count) {
		fill_batch(batches, info_list_start());
		return true;
	}
	batches->is_done = true;
	return false;
}

void namespace_register(void)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	struct info_list list = info_list_start(), node = info_list_start();
	pmix_data_array_t array;
	pmix_proc_t proc;

	attributes_add_session(list);
	attributes_add_job(list);
	attributes_add_node(node, this_agent.job.auth.node);
	info_add_list(list, PMIX_NODE_INFO_ARRAY, node);
	attributes_add_apps(list, &this_agent.job.layout);
	array = info_list_finish(list);
	PMIX_LOAD_NSPACE(nspace, this_agent.job.nspace);
	check(PMIx_server_register_nspace(nspace, (int)local.count, array.array, array.size, NULL,
					  NULL),
	      "register a step");
	info_array_free(&array);
	for (uint32_t i = 0; i < local.count; i++) {
		PMIX_LOAD_PROCID(&proc, nspace, local.ranks[i]);
		check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
		      "register a rank");
	}
	is_registered = true;
}

static void send_own_batch(void);

static void on_own_batch(pmix_status_t status, void *context)
{
	check(status, "register a step");
	if (end_batch(&own))
		send_own_batch();
}

static void send_own_batch(void)
{
	check(PMIx_server_register_nspace(nspace, (int)job_local_ranks(&this_agent.job).count,
					  own.batch.array, own.batch.size, on_own_batch, NULL),
	      "register a step");
}

void namespace_complete(bool is_for_shmem2)
{
	struct info_list list;

	if (own.layout || !is_registered) /* only a tool can come so early */
		return;
	own = (struct batches){ .layout = &this_agent.job.layout };
	/* There, libpmix takes 1.8 KiB for each attribute of a rank. Clients ask for the rest. */
	own.is_brief = is_for_shmem2;
	list = info_list_start();
	attributes_add_outline(list, this_agent.job.step_name, own.layout);
	attributes_add_maps(list);
	topology_add_xml(list);
	if (is_for_shmem2)
		topology_add_file(list);
	fill_batch(&own, list);
	send_own_batch();
}

bool namespace_is_completing(void)
{
	return own.layout && !own.is_done;
}

/*
 * With no maps, from which libpmix would derive local peers. Another step has its own servers and
 * directories, so its ranks are remote even on this host. Besides, only some of our ranks would be
 * sent the peers, and Open MPI's collectives go wrong if ranks disagree on who is local.
 */
static void register_other(const struct step_info *info)
{
	struct batches batches = { .layout = &info->layout };
	struct info_list list = info_list_start();
	pmix_nspace_t name;

	attributes_add_outline(list, info->step_name, &info->layout);
	attributes_add_hosts(list, &info->layout);
	attributes_add_apps(list, &info->layout);
	fill_batch(&batches, list);
	PMIX_LOAD_NSPACE(name, info->nspace);
	do
		check(PMIx_server_register_nspace(name, 0, batches.batch.array, batches.batch.size,
						  NULL, NULL),
		      "register a step");
	while (end_batch(&batches));
}

void namespace_on_new_step(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct other_step *other = other_steps_add(agent, body);

	if (other)
		register_other(&other->info);
	rpc_reply(&agent->rpc, from, RPC_OK, NULL);
}

void namespace_describe(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	struct writer info = { 0 };

	step_info_write(agent->job.nspace, agent->job.step_name, &agent->job.layout, &info);
	rpc_reply(&agent->rpc, from, RPC_OK, &info);
}

static void free_other(void *other)
{
	other_step_free(other);
}

/* libpmix's thread has been back in its loop, and the main thread will have been too. */
static void on_deregistered(pmix_status_t status, void *other)
{
	agent_post(&this_agent, free_other, other, 0);
}

void namespace_on_step_gone(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	struct other_step *old;
	pmix_nspace_t name;

	other_steps_on_ended(agent, read_u32(body));
	while ((old = other_steps_take_old(agent))) {
		PMIX_LOAD_NSPACE(name, old->info.nspace);
		PMIx_server_deregister_nspace(name, on_deregistered, old);
	}
}

static void exit_now(pmix_status_t status, void *context)
{
	_exit(EXIT_SUCCESS);
}

/* Waits only for a moment, as libpmix's thread may be waiting for this one. */
void namespace_leave(void)
{
	if (nspace[0]) {
		PMIx_server_deregister_nspace(nspace, exit_now, NULL);
		usleep(LIMIT_AGENT_EXIT_MS * 1000);
	}
	_exit(EXIT_SUCCESS);
}
