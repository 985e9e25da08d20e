#include "job_steps.h"

#include <errno.h>

#include "net/interfaces.h"
#include "placement.h"
#include "util/must.h"
#include "util/text.h"

/* Slurm also gives the steps of the job's array, and its own, such as the batch script. */
static bool list_component(uint32_t job, uint32_t leader, struct writer *steps)
{
	job_step_info_response_msg_t *response;

	if (slurm_steps_of_job(job, &response) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < response->job_step_count; i++) {
		const job_step_info_t *step = &response->job_steps[i];

		if (step->step_id.job_id != job ||
		    step->step_id.step_id > SLURM_MAX_NORMAL_STEP_ID || !step->nodes)
			continue;
		write_text(steps, step_name_of(&step->step_id, leader).nspace);
		write_text(steps, step->nodes);
	}
	slurm_free_job_step_info_response_msg(response);
	return true;
}

/* 0 if the job has one component. */
static bool find_leader(uint32_t job, uint32_t *leader)
{
	job_info_msg_t *jobs;

	if (slurm_load_job(&jobs, job, SHOW_ALL) != SLURM_SUCCESS)
		return false;
	*leader = 0;
	for (uint32_t i = 0; i < jobs->record_count; i++)
		if (jobs->job_array[i].job_id == job)
			*leader = jobs->job_array[i].het_job_id;
	slurm_free_job_info_msg(jobs);
	return true;
}

static bool list_components(uint32_t leader, struct writer *steps)
{
	job_info_msg_t *jobs;
	bool is_listed = true;

	if (slurm_load_job(&jobs, leader, SHOW_ALL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; is_listed && i < jobs->record_count; i++)
		if (jobs->job_array[i].het_job_id == leader)
			is_listed = list_component(jobs->job_array[i].job_id, leader, steps);
	slurm_free_job_info_msg(jobs);
	return is_listed;
}

bool job_steps_list(uint32_t job, struct writer *steps, struct dconn_error *error)
{
	uint32_t leader;

	if (find_leader(job, &leader) &&
	    (leader ? list_components(leader, steps) : list_component(job, 0, steps)))
		return true;
	return error_set(error, "%s", slurm_strerror(errno));
}

/* False unless all components run: otherwise Slurm's lists need not be complete. */
static bool add_nodes(const job_info_msg_t *jobs, uint32_t first, slurm_hosts nodes)
{
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const slurm_job_info_t *job = &jobs->job_array[i];

		if (job->job_id != first && job->het_job_id != first)
			continue;
		if ((job->job_state & JOB_STATE_BASE) != JOB_RUNNING || !job->nodes ||
		    !slurm_hostlist_push(nodes, job->nodes))
			return false;
	}
	return slurm_hostlist_count(nodes) > 0;
}

void job_steps_find_removed_nodes(uint32_t job, const struct layout *layout, bool *is_removed)
{
	job_info_msg_t *jobs;
	slurm_hosts nodes;
	uint32_t leader;

	if (!find_leader(job, &leader))
		return;
	job = leader ? leader : job;
	if (slurm_load_job(&jobs, job, SHOW_ALL) != SLURM_SUCCESS)
		return;
	nodes = slurm_hostlist_create(NULL);
	if (add_nodes(jobs, job, nodes))
		for (dconn_node node = 0; node < layout->node_count; node++)
			is_removed[node] = slurm_hostlist_find(nodes, layout->hosts[node]) < 0;
	slurm_hostlist_destroy(nodes);
	slurm_free_job_info_msg(jobs);
}

/* Takes the list. If some of several nodes fail, Slurm leaves those in it. */
static bool forward_to_any(char *nodes, int count, char *path, struct bytes bytes)
{
	bool is_delivered = slurm_forward_data(&nodes, path, (uint32_t)bytes.size,
					       (const char *)bytes.data) == SLURM_SUCCESS;
	slurm_hosts failed = slurm_hostlist_create(nodes);

	is_delivered |= slurm_hostlist_count(failed) < count;
	slurm_hostlist_destroy(failed);
	xfree(nodes);
	return is_delivered;
}

static bool find_own_ip(const char *node, struct in6_addr *ip)
{
	slurm_addr_t address;
	struct endpoint endpoint;

	if (slurm_conf_get_addr(node, &address, 0) != SLURM_SUCCESS ||
	    !endpoint_of((const struct sockaddr *)&address, &endpoint))
		return false;
	*ip = interfaces_ip_for(&endpoint.ip);
	return true;
}

/* The first node nearly always does. It fails if its tasks have ended before the others'. */
bool job_steps_deliver(const char *nspace, const char *nodes, struct invitation invitation)
{
	slurm_hosts hosts = slurm_hostlist_create(nodes);
	const int count = slurm_hostlist_count(hosts);
	char *first = slurm_hostlist_shift(hosts);
	char *path = xstrdup_printf("%s/" INVITATION_SOCKET_PREFIX "%s", slurm_conf.slurmd_spooldir,
				    nspace + strlen(NSPACE_PREFIX));
	struct writer message = { 0 };
	bool is_delivered = false;

	if (first && find_own_ip(first, &invitation.auth.head.ip)) {
		invitation_write(&invitation, &message);
		is_delivered = forward_to_any(xstrdup(first), 1, path, must_write(&message)) ||
			       (count > 1 &&
				forward_to_any(xstrdup(nodes), count, path, must_write(&message)));
	}
	writer_free(&message);
	xfree(path);
	free(first);
	slurm_hostlist_destroy(hosts);
	return is_delivered;
}
