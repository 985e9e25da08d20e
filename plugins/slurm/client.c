/* The plugin inside srun: it hosts the head. */
#include <pthread.h>

#include "compat/srun_options.h"
#include "compat/srun_output.h"
#include "compat/time_limit.h"
#include "credential.h"
#include "head/preflight.h"
#include "head/thread.h"
#include "job/ending.h"
#include "job_steps.h"
#include "logging.h"
#include "placement.h"
#include "plugin.h"
#include "spawn_step.h"
#include "universe.h"
#include "util/clock.h"
#include "util/text.h"

/* The components of a heterogeneous step call in from a thread each, and share one head. */
static struct {
	pthread_mutex_t lock;
	bool is_ready;
	unsigned users;
	struct settings settings;
	struct lineage lineage;
	struct step_name name;
	struct layout layout;
	uint32_t universe_size;
	uint64_t started_ms, limit_ms;
	struct head_plan plan;
	struct head_thread *head;
	struct contact contact;
} client = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The head's thread needs these while the lock above is held to stop it. */
static struct {
	pthread_mutex_t lock;
	slurm_step_id_t ids[MAX_COMPONENTS];
	unsigned count;
} components = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* One id for each job is enough: a signal reaches all of the step's components in that job. */
static void add_component(const slurm_step_id_t *id, bool first)
{
	bool known = false;

	pthread_mutex_lock(&components.lock);
	if (first)
		components.count = 0;
	for (unsigned i = 0; i < components.count; i++)
		known |= components.ids[i].job_id == id->job_id;
	if (!known && components.count < MAX_COMPONENTS)
		components.ids[components.count++] = *id;
	pthread_mutex_unlock(&components.lock);
}

static bool signal_step(int signal_number, bool succeeded)
{
	bool ended = true;

	pthread_mutex_lock(&components.lock);
	for (unsigned i = 0; i < components.count; i++)
		ended &= slurm_signal_step(&components.ids[i], signal_number, succeeded);
	pthread_mutex_unlock(&components.lock);
	return ended;
}

static void refuse(const struct dconn_error *error, const char *step_name)
{
	struct ending ending = ending_of("", "%s", error->text);

	ending_say(&ending, step_name);
}

/* With --async srun leaves at once, and a daemon launches the step. The head must not run as root.
 */
static bool has_own_srun(struct dconn_error *error)
{
	return (!running_in_daemon() && !srun_option_is("async", "set")) ||
	       error_set(error,
			 "srun --async is not supported, as an MPI step needs its srun: run srun "
			 "in the background instead, or give --mpi=none to a step without MPI");
}

void client_init(void)
{
	struct dconn_error error;

	if (client.is_ready)
		return;
	client.is_ready = true;
	client.lineage = lineage_take();
	universe_init(client.lineage.step != 0);
	if (has_own_srun(&error) && preflight(&client.settings, client.lineage, &error))
		return;
	refuse(&error, "before it starts");
	exit(EXIT_FAILURE);
}

/* Only srun's options count. KillOnBadExit=0 is slurm.conf's default, so it shows no intent. */
static bool asked_to_go_on(void)
{
	return srun_option_is("no-kill", "set") || srun_option_is("kill-on-bad-exit", "0");
}

static enum spawn_fault plan_step(const struct step_request *request, struct command *command,
				  struct dconn_error *error)
{
	const struct spawn_step step = { .job = client.name.job,
					 .overcommits = srun_option_is("overcommit", "set"),
					 .labels = srun_option_is("label", "set"),
					 .goes_on = client.plan.goes_on };

	return spawn_step_plan(&step, request, command, error);
}

static bool list_steps(struct writer *steps, struct dconn_error *error)
{
	return job_steps_list(client.name.job, steps, error);
}

static bool has_timed_out(void)
{
	return time_limit_is_reached(client.name.job, client.limit_ms,
				     clock_ms() - client.started_ms);
}

static void find_removed_nodes(const struct layout *layout, bool *is_removed)
{
	job_steps_find_removed_nodes(client.name.job, layout, is_removed);
}

static void start_head(const slurm_client_info *step)
{
	static const struct head_host host = { credential_check,       signal_step,
					       .plan_step = plan_step, list_steps,
					       job_steps_deliver,      has_timed_out,
					       find_removed_nodes };
	const slurm_step_layout_t *tasks = step->step_layout;
	struct placement placement = { tasks->node_list, tasks->node_cnt, tasks->task_cnt,
				       tasks->tasks, tasks->tids };
	struct dconn_error error;

	client_init(); /* srun may go by another name */
	logging_start_in_srun(&client.settings);
	client.name = step_name_of(&step->step_id, step->het_job_id);
	client.universe_size = universe_settle(tasks->task_cnt);
	client.started_ms = clock_ms();
	client.limit_ms = time_limit_of_step_ms();
	client.plan = (struct head_plan){ .host = &host,
					  .step_name = client.name.text,
					  .layout = &client.layout,
					  .ports = conf_srun_ports(),
					  .trace = client.settings.trace,
					  .report = client.settings.report,
					  .goes_on = asked_to_go_on(),
					  .watching = client.settings.watching,
					  .lineage = client.lineage,
					  .grace_seconds = slurm_conf.kill_wait,
					  .nspace = client.name.nspace,
					  .lost_after_ms = client.settings.lost_after * 1000 };
	client.head = NULL;
	if (placement_to_layout(&placement, &client.layout, &error) &&
	    layout_finish(&client.layout, &error))
		client.head = head_start(&client.plan, &client.contact, &error);
	if (!client.head)
		refuse(&error, client.name.text);
	else
		log_info("the head of step %s listens on port %u", client.name.text,
			 client.contact.port);
}

static void carry_settings(char ***env)
{
	for (enum setting_id i = 0; i < SETTING_FIRST_STOCK; i++) {
		const char *value = setting_variable(i);
		char *name;

		if (!setting_is_given(value))
			continue;
		name = xstrdup_printf(CARRIED_PREFIX "%s", setting_table[i].variable);
		env_array_overwrite(env, name, value);
		xfree(name);
	}
}

mpi_plugin_client_state_t *mpi_p_client_prelaunch(const slurm_client_info *step, char ***env)
{
	struct dconn_error why;
	bool started;

	if (!has_own_srun(&why)) {
		error("dconn: %s", why.text);
		return NULL;
	}
	pthread_mutex_lock(&client.lock);
	add_component(&step->step_id, !client.users);
	srun_output_protect(step, !client.users);
	if (client.users++ == 0)
		start_head(step);
	started = client.head != NULL;
	env_array_overwrite(env, CONTACT_VARIABLE, contact_text(&client.contact).text);
	env_array_overwrite_fmt(env, UNIVERSE_VARIABLE, "%u", client.universe_size);
	pthread_mutex_unlock(&client.lock);
	if (client.lineage.step)
		env_array_overwrite(env, SPAWNED_VARIABLE, "1");
	carry_settings(env);
	return started ? &client : NULL;
}

/* srun exits with the highest result, if that is above 0, and so with 0 for ENDED_WITH_ZERO. */
int mpi_p_client_fini(mpi_plugin_client_state_t *state)
{
	int status = 0;

	pthread_mutex_lock(&client.lock);
	if (state && --client.users == 0) {
		status = head_stop(client.head);
		layout_free(&client.layout);
	}
	pthread_mutex_unlock(&client.lock);
	return status;
}
