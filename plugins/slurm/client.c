/* The plugin inside srun: it hosts the head. */
#include <pthread.h>

#include "head/head.h"
#include "placement.h"
#include "plugin.h"
#include "step/ending.h"
#include "util/text.h"
#include "voucher.h"

#define MAX_COMPONENTS 128 /* Slurm's own limit */

/* The components of a heterogeneous step call in from a thread each, and share one head. */
static struct {
	pthread_mutex_t lock;
	unsigned users;
	bool refused; /* and the user has been told */
	struct step_name name;
	struct layout layout;
	struct head_plan plan;
	struct head *head;
	struct ticket ticket;
} client = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* The head's thread needs these while the lock above is held to stop it. */
static struct {
	pthread_mutex_t lock;
	slurm_step_id_t ids[MAX_COMPONENTS];
	unsigned count;
} components = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Within one job, a kill takes all components of the step. */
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

static bool end_step(void)
{
	bool ended = true;

	pthread_mutex_lock(&components.lock);
	for (unsigned i = 0; i < components.count; i++)
		ended &= slurm_kill_step(&components.ids[i]);
	pthread_mutex_unlock(&components.lock);
	return ended;
}

static bool start_head(const slurm_step_layout_t *steps, struct dconn_error *error)
{
	static const struct head_host host = { voucher_check, end_step };
	struct placement placement = { steps->node_list, steps->node_cnt, steps->task_cnt,
				       steps->tasks, steps->tids };
	struct settings settings;

	if (!settings_load(&settings, NULL, error) ||
	    !placement_to_layout(&placement, &client.layout, error) ||
	    !layout_finish(&client.layout, error))
		return false;
	client.plan = (struct head_plan){ .host = &host,
					  .step_name = client.name.text,
					  .layout = &client.layout,
					  .ports = conf_srun_ports(),
					  .report = settings.report };
	client.head = head_start(&client.plan, &client.ticket, error);
	return client.head != NULL;
}

static bool join(const slurm_client_info *step)
{
	struct dconn_error error;
	struct ending ending;

	if (client.refused)
		return false;
	add_component(&step->step_id, !client.users);
	if (client.users)
		return true;
	client.name = step_name_of(&step->step_id, step->het_job_id);
	if (start_head(step->step_layout, &error))
		return true;
	layout_free(&client.layout);
	ending = ending_of("", "%s", error.text);
	ending_say(&ending, client.name.text);
	client.refused = true;
	return false;
}

mpi_plugin_client_state_t *mpi_p_client_prelaunch(const slurm_client_info *step, char ***env)
{
	bool joined;

	pthread_mutex_lock(&client.lock);
	joined = join(step);
	if (joined) {
		client.users++;
		env_array_overwrite(env, TICKET_VARIABLE, ticket_text(&client.ticket).text);
	}
	pthread_mutex_unlock(&client.lock);
	return joined ? &client : NULL;
}

/* srun exits with the highest result, if that is above 0. */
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
