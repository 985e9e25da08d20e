#include "agent/namespace.h"

#include <pmix.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/birth.h"
#include "agent/info_list.h"
#include "agent/pmi/mapping.h"
#include "agent/topology.h"
#include "util/text.h"

/* libpmix takes 4 KiB for a rank's attributes, but keeps far less. */
#define RANKS_PER_BATCH 256

struct app {
	uint32_t size;
	uint32_t leader; /* its lowest rank */
};

static pmix_nspace_t nspace; /* empty until it is registered */

static void check(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		agent_cannot("Is SlurmdSpoolDir full?", "%s with libpmix (%s)", what,
			     PMIx_Error_string(status));
}

static void write_ranks(struct writer *text, struct rank_list list)
{
	for (uint32_t i = 0; i < list.count; i++) {
		char number[sizeof(",4294967295")];

		text_format(number, sizeof(number), i ? ",%u" : "%u", list.ranks[i]);
		write_raw(text, number, strlen(number));
	}
}

static const char *finish_text(struct writer *text)
{
	write_u8(text, '\0');
	return (const char *)must_write(text).data;
}

/* libpmix compresses a long map, which is then no string. */
static void add_map(struct info_list list, const char *key, struct writer *text,
		    pmix_status_t (*encode)(const char *input, char **output))
{
	char *encoded;

	check(encode(finish_text(text), &encoded), "encode the layout");
	info_add(list, key, encoded, PMIX_REGEX);
	free(encoded);
	writer_free(text);
}

static struct writer list_hosts(const struct layout *layout)
{
	struct writer hosts = { 0 };

	for (dconn_node node = 0; node < layout->node_count; node++) {
		if (node)
			write_u8(&hosts, ',');
		write_raw(&hosts, layout->hosts[node], strlen(layout->hosts[node]));
	}
	return hosts;
}

static void add_maps(struct info_list list, const struct layout *layout)
{
	struct writer hosts = list_hosts(layout), ranks = { 0 };

	for (dconn_node node = 0; node < layout->node_count; node++) {
		if (node)
			write_u8(&ranks, ';');
		write_ranks(&ranks, layout_ranks_on(layout, node));
	}
	add_map(list, PMIX_NODE_MAP, &hosts, PMIx_generate_regex);
	add_map(list, PMIX_PROC_MAP, &ranks, PMIx_generate_ppn);
}

/* What any step of the family may know. */
static void add_outline(struct info_list list, const char *step_name, const struct layout *layout)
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
	if (!birth_parent())
		return;
	info_add_bool(list, PMIX_SPAWNED, true);
	info_add(list, PMIX_PARENT_ID, birth_parent(), PMIX_PROC);
}

/* Left out if it is too long. Clients then go by the hosts' names. */
static void add_anl_map(struct info_list list, const struct layout *layout)
{
	char text[PMI_MAPPING_SIZE];

	if (pmi_mapping_of(layout, text))
		info_add_text(list, PMIX_ANL_MAP, text);
}

static void add_job(struct info_list list, const struct job *job)
{
	info_add_u32(list, PMIX_SESSION_ID, job->session);
	info_add_text(list, PMIX_RM_NAME, job->launcher);
	info_add_u32(list, PMIX_UNIV_SIZE, job_universe_size(job));
	info_add_text(list, PMIX_TMPDIR, job_ranks_scratch_dir(job));
	info_add_bool(list, PMIX_TDIR_RMCLEAN, true);
	info_add_text(list, PMIX_NSDIR, job_ranks_scratch_dir(job));
	add_parent(list);
	add_outline(list, job->step_name, &job->layout);
	add_maps(list, &job->layout);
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

static void add_own_node(struct info_list job_list, const struct job *job)
{
	struct rank_list local = job_local_ranks(job);
	struct info_list list = info_list_start();
	struct writer peers = { 0 };

	write_ranks(&peers, local);
	info_add_u32(list, PMIX_NODEID, job->pass.node);
	info_add_text(list, PMIX_HOSTNAME, job_host(job));
	info_add_u32(list, PMIX_LOCAL_SIZE, local.count);
	info_add_u32(list, PMIX_NODE_SIZE, local.count);
	info_add_text(list, PMIX_LOCAL_PEERS, finish_text(&peers));
	add_local_procs(list, job);
	info_add_rank(list, PMIX_LOCALLDR, local.ranks[0]);
	info_add_bool(list, PMIX_NODE_OVERSUBSCRIBED, topology_is_oversubscribed());
	info_add_list(job_list, PMIX_NODE_INFO_ARRAY, list);
	writer_free(&peers);
}

static void add_binding(struct info_list list, const struct binding *binding)
{
	static char source[] = "hwloc";
	pmix_cpuset_t cpuset = { source, binding->cpus };
	char *text;

	if (binding->package_rank != NO_PACKAGE_RANK)
		info_add_u16(list, PMIX_PACKAGE_RANK, binding->package_rank);
	if (!binding->cpus)
		return;
	check(PMIx_server_generate_cpuset_string(&cpuset, &text), "describe a binding");
	info_add_text(list, PMIX_CPUSET, text);
	free(text);
	check(PMIx_server_generate_locality_string(&cpuset, &text), "describe a binding");
	if (text)
		info_add_text(list, PMIX_LOCALITY_STRING, text);
	free(text);
}

/* Given data for one rank, libpmix no longer derives any for the others. */
static void add_rank(struct info_list job_list, const struct layout *layout, uint32_t rank,
		     uint32_t app_rank)
{
	dconn_node node = layout->node_of[rank];
	uint32_t local_rank = rank_list_find(layout_ranks_on(layout, node), rank);
	struct info_list list = info_list_start();

	info_add_rank(list, PMIX_RANK, rank);
	info_add_rank(list, PMIX_GLOBAL_RANK, rank);
	info_add_rank(list, PMIX_APP_RANK, app_rank);
	info_add_u32(list, PMIX_APPNUM, layout->app_of[rank]);
	info_add_u32(list, PMIX_NODEID, node);
	info_add_u16(list, PMIX_LOCAL_RANK, (uint16_t)local_rank);
	info_add_u16(list, PMIX_NODE_RANK, (uint16_t)local_rank);
	if (layout != &agent.job.layout) {
		info_add_text(list, PMIX_HOSTNAME, layout->hosts[node]);
	} else if (node == agent.job.pass.node) {
		add_binding(list, topology_binding(local_rank));
		add_parent(list);
	}
	info_add_list(job_list, PMIX_PROC_DATA, list);
}

/* A node is told only what its own first rank runs. */
static bool has_own_command(const struct layout *layout, uint32_t app)
{
	return layout == &agent.job.layout && agent.job.command[0] &&
	       app == layout->app_of[job_local_ranks(&agent.job).ranks[0]];
}

static void add_apps(struct info_list job_list, const struct layout *layout)
{
	struct app *apps = must(calloc(layout->app_count, sizeof(*apps)));

	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		if (!apps[layout->app_of[rank]].size++)
			apps[layout->app_of[rank]].leader = rank;
	for (uint32_t number = 0; number < layout->app_count; number++) {
		struct info_list list = info_list_start();

		info_add_u32(list, PMIX_APPNUM, number);
		info_add_u32(list, PMIX_APP_SIZE, apps[number].size);
		info_add_rank(list, PMIX_APPLDR, apps[number].leader);
		if (has_own_command(layout, number))
			info_add_text(list, PMIX_APP_ARGV, agent.job.command);
		info_add_list(job_list, PMIX_APP_INFO_ARRAY, list);
	}
	free(apps);
}

/* A shared-memory store sets a namespace up again at each call, and its clients then hang. */
static uint32_t batch_size(void)
{
	const char *stores = getenv("PMIX_MCA_gds");

	return stores && strcmp(stores, "hash") == 0 ? RANKS_PER_BATCH : UINT32_MAX;
}

/* Takes the list, and adds the layout's ranks. Each call of libpmix adds to those before it. */
static void register_in_batches(const pmix_nspace_t name, uint32_t local_count,
				struct info_list list, const struct layout *layout)
{
	const uint32_t batch = batch_size();
	uint32_t *app_sizes = must(calloc(layout->app_count, sizeof(*app_sizes)));

	add_apps(list, layout);
	for (uint32_t rank = 0; rank < layout->rank_count;) {
		pmix_data_array_t array;

		if (rank)
			list = info_list_start();
		do
			add_rank(list, layout, rank, app_sizes[layout->app_of[rank]]++);
		while (++rank < layout->rank_count && rank % batch);
		array = info_list_finish(list);
		check(PMIx_server_register_nspace(name, (int)local_count, array.array, array.size,
						  NULL, NULL),
		      "register a step");
		info_array_free(&array);
	}
	free(app_sizes);
}

void namespace_register(void)
{
	const struct job *job = &agent.job;
	struct rank_list local = job_local_ranks(job);
	struct info_list list = info_list_start();
	pmix_proc_t proc;

	add_job(list, job);
	add_own_node(list, job);
	PMIX_LOAD_NSPACE(nspace, job->nspace);
	register_in_batches(nspace, local.count, list, &job->layout);
	for (uint32_t i = 0; i < local.count; i++) {
		PMIX_LOAD_PROCID(&proc, nspace, local.ranks[i]);
		check(PMIx_server_register_client(&proc, geteuid(), getegid(), NULL, NULL, NULL),
		      "register a rank");
	}
}

/*
 * With no maps, from which libpmix would derive local peers. Another step has its own servers and
 * directories, so its ranks are remote even on this host. Besides, only some of our ranks would be
 * sent the peers, and Open MPI's collectives go wrong if ranks disagree on who is local.
 */
void namespace_register_kin(const struct card *card)
{
	struct info_list list = info_list_start();
	struct writer hosts = list_hosts(&card->layout);
	pmix_nspace_t name;

	add_outline(list, card->step_name, &card->layout);
	info_add_text(list, PMIX_NODE_LIST, finish_text(&hosts));
	writer_free(&hosts);
	PMIX_LOAD_NSPACE(name, card->nspace);
	register_in_batches(name, 0, list, &card->layout);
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
		sleep(1);
	}
	_exit(EXIT_SUCCESS);
}

static void ignore_result(pmix_status_t status, void *context)
{
}

/* Does not block, as libpmix's thread may be waiting for this one. */
void namespace_expect(uint32_t local_ranks)
{
	static pmix_info_t no_data = { .key = PMIX_REGISTER_NODATA,
				       .value = { .type = PMIX_BOOL, .data.flag = true } };

	if (nspace[0] && local_ranks)
		PMIx_server_register_nspace(nspace, (int)local_ranks, &no_data, 1, ignore_result,
					    NULL);
}
