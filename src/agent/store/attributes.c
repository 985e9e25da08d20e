#include "agent/store/attributes.h"

#include <pmix.h>

#include "agent/codec/pmi_mapping.h"
#include "agent/local/binding.h"
#include "agent/local/process.h"
#include "agent/local/topology.h"
#include "util/text.h"

struct app {
	uint32_t size;
	uint32_t leader; /* its lowest rank */
};

static void write_ranks(struct writer *text, struct rank_list list)
{
	for (uint32_t i = 0; i < list.count; i++) {
		char number[sizeof(",4294967295")];

		text_format(number, sizeof(number), i ? ",%u" : "%u", list.ranks[i]);
		write_raw(text, number, strlen(number));
	}
}

/* libpmix compresses a long map, which is then no string. */
static void add_map(struct info_list list, const char *key, struct writer *text,
		    pmix_status_t (*encode)(const char *input, char **output))
{
	char *encoded;
	pmix_status_t status;

	write_u8(text, '\0');
	status = encode((const char *)must_write(text).data, &encoded);
	if (status != PMIX_SUCCESS)
		agent_cannot("", "encode the layout (%s)", PMIx_Error_string(status));
	info_add(list, key, encoded, PMIX_REGEX);
	free(encoded);
	writer_free(text);
}

static struct writer list_hosts(const struct layout *layout)
{
	struct writer hosts = { 0 };

	for (dconn_node node = 0; node < layout->node_count; node++)
		join_item(&hosts, layout->hosts[node]);
	return hosts;
}

void attributes_add_hosts(struct info_list list, const struct layout *layout)
{
	struct writer hosts = list_hosts(layout);

	info_add_joined(list, PMIX_NODE_LIST, &hosts);
}

void attributes_add_maps(struct info_list list)
{
	const struct layout *layout = &this_agent.job.layout;
	struct writer hosts = list_hosts(layout), ranks = { 0 };

	for (dconn_node node = 0; node < layout->node_count; node++) {
		if (node)
			write_u8(&ranks, ';');
		write_ranks(&ranks, layout_ranks_on(layout, node));
	}
	add_map(list, PMIX_NODE_MAP, &hosts, PMIx_generate_regex);
	add_map(list, PMIX_PROC_MAP, &ranks, PMIx_generate_ppn);
}

void attributes_add_outline(struct info_list list, const char *step_name,
			    const struct layout *layout)
{
	info_add_text(list, PMIX_JOBID, step_name);
	info_add_u32(list, PMIX_JOB_SIZE, layout->rank_count);
	info_add_u32(list, PMIX_MAX_PROCS, layout->rank_count);
	info_add_u32(list, PMIX_NUM_NODES, layout->node_count);
	info_add_u32(list, PMIX_JOB_NUM_APPS, layout->app_count);
	info_add_rank(list, PMIX_NPROC_OFFSET, 0);
}

static void add_parent(struct info_list list)
{
	if (!this_agent.parent.nspace[0])
		return;
	info_add_bool(list, PMIX_SPAWNED, true);
	info_add(list, PMIX_PARENT_ID, &this_agent.parent, PMIX_PROC);
}

/* Left out if it is too long. Clients then go by the hosts' names. */
static void add_anl_map(struct info_list list, const struct layout *layout)
{
	char text[PMI_MAPPING_SIZE];

	if (pmi_mapping_of(layout, text))
		info_add_text(list, PMIX_ANL_MAP, text);
}

void attributes_add_session(struct info_list list)
{
	const struct job *job = &this_agent.job;

	info_add_u32(list, PMIX_SESSION_ID, job->session);
	info_add_text(list, PMIX_RM_NAME, job->launcher);
	info_add_u32(list, PMIX_UNIV_SIZE, job_universe_size(job));
	info_add_text(list, PMIX_TMPDIR, job_ranks_scratch_dir(job));
	info_add_bool(list, PMIX_TDIR_RMCLEAN, true);
}

void attributes_add_job(struct info_list list)
{
	const struct job *job = &this_agent.job;

	info_add_text(list, PMIX_NSDIR, job_ranks_scratch_dir(job));
	add_parent(list);
	attributes_add_outline(list, job->step_name, &job->layout);
	add_anl_map(list, &job->layout);
}

static void add_local_procs(struct info_list list, const struct job *job)
{
	const struct rank_list local = job_local_ranks(job);
	pmix_proc_t *procs = must(calloc(local.count, sizeof(*procs)));

	for (uint32_t i = 0; i < local.count; i++)
		PMIX_LOAD_PROCID(&procs[i], job->nspace, local.ranks[i]);
	info_add(list, PMIX_LOCAL_PROCS, &(pmix_data_array_t){ PMIX_PROC, local.count, procs },
		 PMIX_DATA_ARRAY);
	free(procs);
}

void attributes_add_node(struct info_list list, dconn_node node)
{
	const struct rank_list ranks = layout_ranks_on(&this_agent.job.layout, node);
	struct writer peers = { 0 };

	write_ranks(&peers, ranks);
	info_add_u32(list, PMIX_NODEID, node);
	info_add_text(list, PMIX_HOSTNAME, this_agent.job.layout.hosts[node]);
	info_add_u32(list, PMIX_LOCAL_SIZE, ranks.count);
	info_add_u32(list, PMIX_NODE_SIZE, ranks.count);
	info_add_joined(list, PMIX_LOCAL_PEERS, &peers);
	info_add_rank(list, PMIX_LOCALLDR, ranks.ranks[0]);
	if (node != this_agent.job.auth.node)
		return;
	add_local_procs(list, &this_agent.job);
	info_add_bool(list, PMIX_NODE_OVERSUBSCRIBED, binding_is_oversubscribed());
}

static uint16_t local_rank_of(const struct layout *layout, uint32_t rank)
{
	return (uint16_t)rank_list_find(layout_ranks_on(layout, layout->node_of[rank]), rank);
}

void attributes_add_place(struct info_list list, const struct layout *layout, uint32_t rank)
{
	const dconn_node node = layout->node_of[rank];

	info_add_rank(list, PMIX_RANK, rank);
	info_add_u32(list, PMIX_APPNUM, layout->app_of[rank]);
	info_add_u32(list, PMIX_NODEID, node);
	info_add_u16(list, PMIX_LOCAL_RANK, local_rank_of(layout, rank));
	if (layout != &this_agent.job.layout) /* it has no maps to give libpmix this */
		info_add_text(list, PMIX_HOSTNAME, layout->hosts[node]);
}

void attributes_add_local(struct info_list list, uint32_t rank)
{
	topology_add_locality(list, local_rank_of(&this_agent.job.layout, rank));
	add_parent(list);
}

void attributes_add_numbers(struct info_list list, const struct layout *layout, uint32_t rank)
{
	info_add_rank(list, PMIX_GLOBAL_RANK, rank);
	info_add_rank(list, PMIX_APP_RANK, layout_app_rank(layout, rank));
	info_add_u16(list, PMIX_NODE_RANK, local_rank_of(layout, rank));
}

static uint32_t own_app(void)
{
	return this_agent.job.layout.app_of[job_local_ranks(&this_agent.job).ranks[0]];
}

/* The caller frees them. */
static struct app *list_apps(const struct layout *layout)
{
	struct app *apps = must(calloc(layout->app_count, sizeof(*apps)));

	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		if (!apps[layout->app_of[rank]].size++)
			apps[layout->app_of[rank]].leader = rank;
	return apps;
}

/* A node is told only what its own first rank runs. */
static void add_app(struct info_list list, const struct layout *layout, uint32_t number,
		    const struct app apps[])
{
	info_add_u32(list, PMIX_APPNUM, number);
	info_add_u32(list, PMIX_APP_SIZE, apps[number].size);
	info_add_rank(list, PMIX_APPLDR, apps[number].leader);
	if (layout == &this_agent.job.layout && this_agent.job.command[0] && number == own_app())
		info_add_text(list, PMIX_APP_ARGV, this_agent.job.command);
}

void attributes_add_apps(struct info_list list, const struct layout *layout)
{
	struct app *apps = list_apps(layout);

	for (uint32_t number = 0; number < layout->app_count; number++) {
		struct info_list of_app = info_list_start();

		add_app(of_app, layout, number, apps);
		info_add_list(list, PMIX_APP_INFO_ARRAY, of_app);
	}
	free(apps);
}

void attributes_add_own_app(struct info_list list)
{
	struct app *apps = list_apps(&this_agent.job.layout);

	add_app(list, &this_agent.job.layout, own_app(), apps);
	free(apps);
}
