/* The plugin inside slurmstepd, which runs one step: it describes the job, and hosts the monitor.
 */
#include <sodium.h>

#include "compat/auth_guard.h"
#include "compat/step_end.h"
#include "compat/task_status.h"
#include "config/env_list.h"
#include "config/limits.h"
#include "credential.h"
#include "logging.h"
#include "monitor/monitor.h"
#include "multi_prog.h"
#include "node_address.h"
#include "placement.h"
#include "plugin.h"
#include "rpc/invitation.h"
#include "universe.h"
#include "util/clock.h"
#include "util/text.h"

static struct {
	const stepd_step_rec_t *step;
	struct step_name name;
	char *server_dir, *scratch_dir, *mounted_scratch_dir, *socket_path,
		*carried[SETTING_FIRST_STOCK]; /* from xmalloc() */
	char *command;                         /* from malloc() */
	struct endpoint_text address;
	struct writer credential;
	struct job job;
	struct monitor_plan plan;
	struct monitor *monitor;
} stepd;

static bool is_heterogeneous(const stepd_step_rec_t *step)
{
	return step->het_job_offset != NO_VAL;
}

/* slurmstepd counts tasks within their component. */
static uint32_t rank_of(const stepd_step_rec_t *step, uint32_t index)
{
	return step->task[index]->gtid + (is_heterogeneous(step) ? step->het_job_task_offset : 0);
}

static const stepd_step_task_info_t *task_of(uint32_t rank)
{
	uint32_t index = 0;

	while (rank_of(stepd.step, index) != rank)
		index++;
	return stepd.step->task[index];
}

static pid_t task_pid(uint32_t rank)
{
	return task_of(rank)->pid;
}

static bool task_status(uint32_t rank, int *status)
{
	return slurm_task_status(task_of(rank), status);
}

static bool was_signalled(void)
{
	for (uint32_t i = 0; i < stepd.step->node_tasks; i++)
		if (__atomic_load_n(&stepd.step->task[i]->killed_by_cmd, __ATOMIC_ACQUIRE))
			return true;
	return false;
}

static bool kill_step(void)
{
	bool ended;

	if (!auth_guard_enter())
		return false;
	ended = slurm_signal_step(&stepd.step->step_id, SIGKILL, false);
	auth_guard_leave();
	return ended;
}

static bool make_credential(const char *claim, struct writer *credential)
{
	bool made;

	if (!auth_guard_enter())
		return false;
	made = credential_create(claim, credential);
	auth_guard_leave();
	return made;
}

static void hold_end(bool held)
{
	step_end_hold(stepd.step, held);
}

/* The components that take part need not be the job's first ones, but their ranks are in order. */
static void assign_components(const uint32_t *component_of, struct layout *layout)
{
	for (uint32_t rank = 1; rank < layout->rank_count; rank++)
		layout->app_of[rank] =
			layout->app_of[rank - 1] + (component_of[rank] != component_of[rank - 1]);
}

static bool make_layout(const stepd_step_rec_t *step, struct layout *layout,
			struct dconn_error *error)
{
	struct placement placement = { step->msg->complete_nodelist, step->nnodes, step->ntasks,
				       step->msg->tasks_to_launch, step->msg->global_task_ids };

	if (is_heterogeneous(step))
		placement = (struct placement){ step->het_job_node_list, step->het_job_nnodes,
						step->het_job_ntasks, step->het_job_task_cnts,
						step->het_job_tids };
	if (!placement_to_layout(&placement, layout, error))
		return false;
	/* srun allows --multi-prog on one component only. */
	if ((step->flags & LAUNCH_MULTI_PROG) && step->argc > 1)
		multi_prog_assign(step->argv[1], layout);
	else if (is_heterogeneous(step) && step->het_job_tid_offsets)
		assign_components(step->het_job_tid_offsets, layout);
	return layout_finish(layout, error);
}

/*
 * Finds the node by its ranks, since Slurm sorts the nodes of a heterogeneous step, but not their
 * ids. The launch message is the user's, so check that it gives this node exactly the tasks that it
 * has.
 */
static bool find_own_node(const stepd_step_rec_t *step, const struct layout *layout,
			  dconn_node *node, struct dconn_error *error)
{
	bool *seen = xcalloc(step->node_tasks + 1, sizeof(*seen));
	struct rank_list local = { 0 };
	uint32_t found = 0;

	if (step->node_tasks && rank_of(step, 0) < layout->rank_count) {
		*node = layout->node_of[rank_of(step, 0)];
		local = layout_ranks_on(layout, *node);
	}
	for (uint32_t i = 0; local.count == step->node_tasks && i < local.count; i++) {
		uint32_t index = rank_list_find(local, rank_of(step, i));

		found += index < local.count && !seen[index];
		seen[index] = true;
	}
	xfree(seen);
	return (found && found == step->node_tasks) ||
	       error_set(error, "the layout does not match this node's tasks");
}

static bool make_auth(const stepd_step_rec_t *step, char **env, struct auth *auth,
		      struct dconn_error *error)
{
	const char *text = getenvp(env, CONTACT_VARIABLE);
	struct endpoint srun;
	struct contact contact;
	dconn_node node = 0;

	if (!text || !contact_parse(text, &contact) ||
	    !endpoint_of((const struct sockaddr *)&step->msg->orig_addr, &srun))
		return error_set(error, "the launch does not say where srun's head is");
	if (sodium_init() < 0)
		return error_set(error, "libsodium would not start");
	if (!find_own_node(step, &stepd.job.layout, &node, error))
		return false;
	*auth = auth_create(&contact, srun.ip, node);
	if (!credential_create(auth_claim(auth).text, &stepd.credential))
		return error_set(error, "Slurm's authentication would not make a credential");
	auth->credential = writer_bytes(&stepd.credential);
	auth->issued_ms = clock_ms();
	return true;
}

/* The caller frees it. A bad value is left to srun or the agent to complain of. */
static char *scratch_base(const stepd_step_rec_t *step, char **env)
{
	const char *of_job = getenvp(env, setting_table[SETTING_TMPDIR].variable);
	const char *mounted = slurm_container_mount(step).source;
	struct settings settings = { 0 };

	setting_load(&settings, SETTING_TMPDIR, of_job, mounted ? NULL : conf_value(SETTING_TMPDIR),
		     NULL);
	if (settings.tmpdir[0])
		return xstrdup(settings.tmpdir);
	return mounted ? xstrdup(mounted) : slurm_get_tmp_fs(step->node_name);
}

/* For xfree(). NULL unless the tasks run in Slurm's containers, and the path is mounted there. */
static char *path_in_container(const stepd_step_rec_t *step, const char *path)
{
	const struct container_mount mount = slurm_container_mount(step);
	const size_t length = mount.source ? strlen(mount.source) : 0;

	if (!length || strncmp(path, mount.source, length) != 0 || path[length] != '/')
		return NULL;
	return xstrdup_printf("%s%s", mount.target, path + length);
}

/*
 * Container hooks mount these two by the names that the stock plugin gives them. Slurm's own
 * containers see only the directory that it mounts for them.
 */
static void name_dirs(const stepd_step_rec_t *step, char **env)
{
	const char *shared = slurm_container_mount(step).source;
	char *spool =
		slurm_conf_expand_slurmd_path(slurm_conf.slurmd_spooldir, step->node_name, NULL);
	char *tmp_fs = scratch_base(step, env);

	stepd.server_dir = xstrdup_printf("%s/pmix.%s", shared ? shared : spool, stepd.name.text);
	stepd.socket_path =
		xstrdup_printf("%s/" INVITATION_SOCKET_PREFIX "%s", spool, stepd.name.text);
	stepd.scratch_dir =
		xstrdup_printf("%s/spmix_appdir_%u_%s", tmp_fs, step->uid, stepd.name.text);
	stepd.mounted_scratch_dir = path_in_container(step, stepd.scratch_dir);
	xfree(spool);
	xfree(tmp_fs);
}

/* srun's value of a setting. It overrides mpi.conf; the job's own variable overrides both. */
static bool take_carried(char **env, size_t index)
{
	char *name = xstrdup_printf(CARRIED_PREFIX "%s", setting_table[index].variable);

	stepd.carried[index] = xstrdup(getenvp(env, name));
	unsetenvp(env, name);
	xfree(name);
	return stepd.carried[index] != NULL;
}

static uint32_t take_universe_size(char **env)
{
	const char *text = getenvp(env, UNIVERSE_VARIABLE);
	uint32_t size;
	const bool valid = text && text_to_number(text, 1, INT32_MAX, &size);

	unsetenvp(env, UNIVERSE_VARIABLE);
	return valid ? size : 0;
}

/* The optional fields. A spawned step learns its programs later, from its parent. */
static void describe_node(const stepd_step_rec_t *step, struct job *job)
{
	const stepd_step_task_info_t *first = task_of(job_local_ranks(job).ranks[0]);
	struct in6_addr ip;

	if (!job->spawned)
		job->command = stepd.command = job_join_command(first->argv, first->argc);
	if (job->layout.node_count > 1 && node_address_find(step, &ip)) {
		stepd.address = ip_text(&ip);
		job->node_address = stepd.address.text;
	}
}

static bool describe_job(const stepd_step_rec_t *step, char **env, struct dconn_error *error)
{
	const bool spawned = getenvp(env, SPAWNED_VARIABLE) != NULL;
	struct job *job = &stepd.job;

	stepd.name =
		step_name_of(&step->step_id, is_heterogeneous(step) ? step->het_job_id : NO_VAL);
	name_dirs(step, env);
	*job = (struct job){ .step_name = stepd.name.text,
			     .nspace = stepd.name.nspace,
			     .launcher = "Slurm",
			     .session = stepd.name.job,
			     .universe_size = take_universe_size(env),
			     .server_dir = stepd.server_dir,
			     .scratch_dir = stepd.scratch_dir,
			     .mounted_scratch_dir = stepd.mounted_scratch_dir,
			     .oversubscribed = spawned || step->node_tasks > step->cpus,
			     .spawned = spawned,
			     .ports = conf_srun_ports(),
			     .misspelt_keys = conf_misspelt_keys() };
	for (size_t i = 0; i < SETTING_COUNT; i++)
		job->site[i] =
			i < SETTING_FIRST_STOCK && setting_table[i].variable && take_carried(env, i)
				? stepd.carried[i]
				: conf_value(i);
	job->verbosity = logging_start_in_stepd(step, env, job->site);
	if (!make_layout(step, &job->layout, error) || !make_auth(step, env, &job->auth, error))
		return false;
	describe_node(step, job);
	return true;
}

static void overwrite_variable(char ***env, const char *name, const char *value)
{
	env_array_overwrite(env, name, value);
}

/* Detects a Slurm whose structs differ from our headers. Slurm itself checks only the version. */
static bool has_our_layout(const stepd_step_rec_t *step, char **const *env)
{
	const launch_tasks_request_msg_t *launch = env == &step->env ? step->msg : NULL;

	return launch && launch->step_id.job_id == step->step_id.job_id &&
	       launch->step_id.step_id == step->step_id.step_id && launch->ntasks == step->ntasks &&
	       launch->nnodes == step->nnodes;
}

/* A bad value is left to the agent to complain of. */
static bool site_wants_records(void)
{
	struct settings settings = { 0 };

	setting_load(&settings, SETTING_RECORD, NULL, conf_value(SETTING_RECORD), NULL);
	return settings.record;
}

int mpi_p_slurmstepd_prefork(const stepd_step_rec_t *step, char ***env)
{
	static const struct monitor_host host = { task_pid,  task_status, was_signalled,
						  kill_step, hold_end,    make_credential };
	struct dconn_error why;

	if (!has_our_layout(step, env)) {
		error("dconn: the plugin was built from other source than this Slurm; build it "
		      "again");
		return SLURM_ERROR;
	}
	stepd.step = step;
	env_list_each(conf_value(SETTING_ENV), overwrite_variable, env);
	if (!describe_job(step, *env, &why)) {
		error("dconn: %s", why.text);
		return SLURM_ERROR;
	}
	unsetenvp(*env, CONTACT_VARIABLE);
	unsetenvp(*env, SPAWNED_VARIABLE);
	stepd.plan = (struct monitor_plan){
		&host,
		&stepd.job,
		step->uid,
		step->gid,
		.waits_for_children = slurm_waits_for_children(step),
		.task_makes_server_dir = slurm_container_mount(step).source != NULL,
		.groups = step->gids,
		.group_count = (size_t)step->ngids,
		.socket_path = stepd.socket_path,
		.write_record = site_wants_records() ? logging_write_record : NULL
	};
	stepd.monitor = monitor_open(&stepd.plan);
	return stepd.monitor ? SLURM_SUCCESS : SLURM_ERROR;
}

static void set_variable(char ***env, const char *name, const char *value, bool overwrite)
{
	char *mounted = path_in_container(stepd.step, value);

	if (overwrite || !getenvp(*env, name))
		env_array_overwrite(env, name, mounted ? mounted : value);
	xfree(mounted);
}

int mpi_p_slurmstepd_task(const slurm_task_info *task, char ***env)
{
	if (!stepd.monitor)
		return SLURM_ERROR;
	monitor_enter_task(stepd.monitor, task->gtaskid, env, set_variable);
	return SLURM_SUCCESS;
}

void stepd_finish(void)
{
	if (stepd.monitor && !auth_guard_close(LIMIT_SLURM_CALL_MS)) {
		monitor_remove_files(stepd.monitor);
		return;
	}
	monitor_close(stepd.monitor);
	stepd.monitor = NULL;
	logging_flush();
	layout_free(&stepd.job.layout);
	writer_free(&stepd.credential);
	free(stepd.command);
	stepd.command = NULL;
	xfree(stepd.server_dir);
	xfree(stepd.scratch_dir);
	xfree(stepd.socket_path);
	xfree(stepd.mounted_scratch_dir);
	for (size_t i = 0; i < COUNT_OF(stepd.carried); i++)
		xfree(stepd.carried[i]);
}
