#include "spawn_step.h"

#include "compat/releases.h"
#include "job/host_list.h"
#include "spawn_options.h"
#include "util/text.h"

/* A job, or one component of a heterogeneous job. */
struct allocation {
	uint32_t job;
	bool is_component;
	uint32_t component;
	uint32_t cpus; /* 0 if slurmctld does not say. srun then finds out for itself */
	slurm_hosts nodes;
};

/* srun reads most SLURM_ variables as options, so the parent step's are dropped. */
static bool inherits(const char *variable)
{
	static const char *const harmless[] = {
		"SLURM_ARRAY_",         "SLURM_CLUSTER_NAME=", "SLURM_CONF",
		"SLURM_EXPORT_ENV=",    "SLURM_JOB_ACCOUNT=",  "SLURM_JOB_NAME=",
		"SLURM_JOB_PARTITION=", "SLURM_JOB_QOS=",      "SLURM_JWT=",
		"SLURM_PMIX_",          "SLURM_SACK_",         "SLURM_SUBMIT_",
		"SRUN_EXPORT_ENV=",
	};

	for (size_t i = 0; i < COUNT_OF(harmless); i++)
		if (text_begins_with(variable, harmless[i]))
			return true;
	return !text_begins_with(variable, "SLURM_") && !text_begins_with(variable, "SRUN_");
}

/* Slurm's name for a host, which the caller frees; NULL if the job has none such. */
static char *find_node(const struct allocation *allocation, const char *host)
{
	int index = slurm_hostlist_find(allocation->nodes, host);

	if (index < 0) {
		char *without_domain = xstrndup(host, strcspn(host, "."));

		index = slurm_hostlist_find(allocation->nodes, without_domain);
		xfree(without_domain);
	}
	return index < 0 ? NULL : hostlist_nth(allocation->nodes, index);
}

static bool has_node(const struct allocation *allocation, const char *host)
{
	char *node = find_node(allocation, host);
	const bool found = node != NULL;

	free(node);
	return found;
}

static struct allocation allocation_of(const slurm_job_info_t *job)
{
	return (struct allocation){ job->job_id, job->het_job_id != 0, job->het_job_offset,
				    job->num_cpus, slurm_hostlist_create(job->nodes) };
}

/* Of a heterogeneous job, the component that has `host`, or else the first. */
static struct allocation load_allocation(uint32_t job, const char *host)
{
	struct allocation best = { .job = job, .nodes = slurm_hostlist_create(NULL) };
	job_info_msg_t *jobs = NULL;

	if (slurm_load_job(&jobs, job, SHOW_ALL) != SLURM_SUCCESS)
		return best;
	for (uint32_t i = 0; i < jobs->record_count && !has_node(&best, host); i++) {
		const slurm_job_info_t *record = &jobs->job_array[i];
		struct allocation other;

		if (record->job_id != job && record->het_job_id != job)
			continue; /* another task of a job array */
		other = allocation_of(record);
		if (record->job_id == job || has_node(&other, host)) {
			slurm_hostlist_destroy(best.nodes);
			best = other;
		} else {
			slurm_hostlist_destroy(other.nodes);
		}
	}
	slurm_free_job_info_msg(jobs);
	return best;
}

static const char *host_meant(const struct host_list *hosts, const struct step_request *request)
{
	return strcmp(hosts->name, "localhost") == 0 ? request->parent_host : hosts->name;
}

/* Adds a node for each rank. Only names from Slurm are added, so no user's text reaches srun. */
static bool place_on(const struct allocation *allocation, struct host_list *hosts,
		     const struct step_request *request, slurm_hosts places,
		     struct dconn_error *error)
{
	while (host_list_next(hosts)) {
		const char *host = host_meant(hosts, request);
		char *node = find_node(allocation, host);

		if (!node)
			return error_set(error, "%s is not a node of job %u", host,
					 allocation->job);
		for (uint32_t i = 0; i < hosts->share; i++)
			slurm_hostlist_push_host(places, node);
		free(node);
	}
	return true;
}

/* An application that names no host is spread over all. */
static bool place_ranks(const struct allocation *allocation, const struct step_request *request,
			struct command *command, struct dconn_error *error)
{
	char *all = hostlist_deranged_string_xmalloc(allocation->nodes), *list;
	slurm_hosts places = slurm_hostlist_create(NULL);
	bool placed = all[0] || error_set(error, "slurmctld does not list the job's nodes");

	for (uint32_t i = 0; placed && i < request->spawn->app_count; i++) {
		const struct spawn_app *app = &request->spawn->apps[i];
		struct host_list hosts;

		placed = host_list_open(&hosts, app->hosts[0] ? app->hosts : all, app->size,
					error) &&
			 place_on(allocation, &hosts, request, places, error);
	}
	list = hostlist_ranged_string_xmalloc(places);
	command_add(command, "--distribution=arbitrary");
	command_add(command, "--nodelist=%s", list);
	xfree(list);
	xfree(all);
	slurm_hostlist_destroy(places);
	return placed;
}

/* False if no application names one. */
static bool find_first_host(const struct spawn_request *spawn, struct host_list *hosts)
{
	for (uint32_t i = 0; i < spawn->app_count; i++)
		if (host_list_open(hosts, spawn->apps[i].hosts, spawn->apps[i].size, NULL))
			return host_list_next(hosts);
	return false;
}

static void begin_command(const struct spawn_step *step, const struct step_request *request,
			  struct command *command)
{
	command->inherits = inherits;
	command_use_own_program(command, "srun");
	command_add(command, "--mpi=pmix_dconn");
	command_add(command, "--jobid=%u", step->job);
	command_add(command, "--overlap");
	command_add(command, "--ntasks=%u", request->spawn->rank_count);
	command_add(command, "--job-name=%s", request->name);
	command_add(command, "--input=none");
	command_add(command, "--quiet");
	if (step->overcommits)
		command_add(command, "--overcommit");
	if (step->labels)
		command_add(command, "--label");
	if (step->goes_on)
		command_add(command, "--no-kill");
}

static bool has_room(const struct allocation *allocation, uint32_t rank_count,
		     struct dconn_error *error)
{
	const uint32_t each = spawn_cpus_per_task(allocation->component);

	if (!allocation->cpus || (uint64_t)rank_count * each <= allocation->cpus)
		return true;
	if (each == 1)
		return error_set(error, "%u ranks are more than the %u CPUs of job %u hold",
				 rank_count, allocation->cpus, allocation->job);
	return error_set(error,
			 "%u ranks of %u CPUs each, as srun's --cpus-per-task has it, are more "
			 "than the %u CPUs of job %u hold",
			 rank_count, each, allocation->cpus, allocation->job);
}

enum spawn_fault spawn_step_plan(const struct spawn_step *step, const struct step_request *request,
				 struct command *command, struct dconn_error *error)
{
	struct host_list first;
	const bool names_hosts = find_first_host(request->spawn, &first);
	const struct allocation allocation = load_allocation(
		step->job, names_hosts ? host_meant(&first, request) : request->parent_host);
	enum spawn_fault fault = SPAWN_FINE;

	begin_command(step, request, command);
	spawn_options_add(allocation.component, command);
	if (allocation.is_component)
		command_add(command, "--het-group=%u", allocation.component);
	if (!step->overcommits && !has_room(&allocation, request->spawn->rank_count, error))
		fault = SPAWN_NO_ROOM;
	else if (names_hosts && !place_ranks(&allocation, request, command, error))
		fault = SPAWN_NO_HOST;
	slurm_hostlist_destroy(allocation.nodes);
	return fault;
}
