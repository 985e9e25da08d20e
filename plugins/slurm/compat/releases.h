/*
 * Slurm's headers, and one interface over all that differs between its releases, 22.05 to 26.05.
 * Each #if names the release that made the change. Test: building the plugin against that release.
 */
#ifndef DCONN_SLURM_COMPAT_RELEASES_H
#define DCONN_SLURM_COMPAT_RELEASES_H

#include <signal.h>
#include <slurm/slurm.h>
#include <stddef.h>

#define MAX_COMPONENTS 128 /* of a heterogeneous step: Slurm's own limit */

#define SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#include <src/api/step_launch.h>
#include <src/common/env.h>
#include <src/common/hostlist.h>
#include <src/common/list.h>
#include <src/common/pack.h>
#include <src/common/parse_config.h>
#include <src/common/read_config.h>
#include <src/common/run_in_daemon.h>
#include <src/common/slurm_opt.h>
#include <src/common/slurm_protocol_api.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>

#if SLURM_SINCE(23, 2)
#include <src/interfaces/auth.h>
#include <src/interfaces/mpi.h>
typedef mpi_step_info_t slurm_client_info;
typedef mpi_task_info_t slurm_task_info;
typedef list_t *slurm_list;
#else
#include <src/common/slurm_auth.h>
#include <src/common/slurm_mpi.h>
typedef mpi_plugin_client_info_t slurm_client_info;
typedef mpi_plugin_task_info_t slurm_task_info;
typedef List slurm_list;
#endif

#if SLURM_SINCE(23, 11)
typedef hostlist_t *slurm_hosts;
#else
typedef hostlist_t slurm_hosts;
#endif

/*
 * Through the controller, to all components of the step that are in that job. With `succeeded`,
 * Slurm 23.11 and later record no failure for the tasks that die of it.
 */
static inline bool slurm_signal_step(const slurm_step_id_t *id, int signal_number, bool succeeded)
{
	const uint16_t number = (uint16_t)signal_number;
#if SLURM_SINCE(25, 11)
	slurm_step_id_t whole = *id;

	whole.step_het_comp = NO_VAL;
	return slurm_kill_job_step(&whole, number, succeeded ? KILL_NO_SIG_FAIL : 0) ==
	       SLURM_SUCCESS;
#elif SLURM_SINCE(23, 11)
	return slurm_kill_job_step(id->job_id, id->step_id, number,
				   succeeded ? KILL_NO_SIG_FAIL : 0) == SLURM_SUCCESS;
#else

	return slurm_kill_job_step(id->job_id, id->step_id, number) == SLURM_SUCCESS;
#endif
}

/* The prelaunch hook's argument is a member of srun's launch state. Returns that state. */
static inline struct step_launch_state *slurm_launch_of(const slurm_client_info *step)
{
#if SLURM_SINCE(23, 2)
	const size_t offset = offsetof(struct step_launch_state, mpi_step);
#else
	const size_t offset = offsetof(struct step_launch_state, mpi_info);
#endif

	return (struct step_launch_state *)((const char *)step - offset);
}

/* The level of srun --slurmd-debug, which slurmstepd applies only after the prefork hook. */
static inline int slurm_step_log_level(const stepd_step_rec_t *step)
{
#if SLURM_SINCE(23, 2)
	return step->uid == 0 || step->uid == slurm_conf.slurm_user_id ? (int)step->debug
								       : LOG_LEVEL_ERROR;
#else
	return LOG_LEVEL_ERROR + (int)step->debug;
#endif
}

/* srun --wait-for-children */
static inline bool slurm_waits_for_children(const stepd_step_rec_t *step)
{
#if SLURM_SINCE(25, 5)
	return (step->flags & LAUNCH_WAIT_FOR_CHILDREN) != 0;
#else
	return false;
#endif
}

/*
 * The directory that Slurm mounts in all of a step's containers, under srun --container. Both NULL
 * if none, as before 25.05, where each task has one of its own.
 */
struct container_mount {
	const char *source, *target;
};

static inline struct container_mount slurm_container_mount(const stepd_step_rec_t *step)
{
#if SLURM_SINCE(25, 5)
	if (step->container && step->container->spool_dir && step->container->mount_spool_dir)
		return (struct container_mount){ step->container->spool_dir,
						 step->container->mount_spool_dir };
#endif
	return (struct container_mount){ NULL, NULL };
}

static inline int slurm_steps_of_job(uint32_t job, job_step_info_response_msg_t **steps)
{
#if SLURM_SINCE(25, 11)
	slurm_step_id_t all = { .job_id = job, .step_het_comp = NO_VAL, .step_id = NO_VAL };

	return slurm_get_job_steps(&all, steps, SHOW_ALL);
#else
	return slurm_get_job_steps(0, job, NO_VAL, steps, SHOW_ALL);
#endif
}

/* Callers name the job by its number in every release. */
#if SLURM_SINCE(26, 5)
#define slurm_load_job(jobs, job, flags)                                                          \
	slurm_load_job(                                                                           \
		jobs,                                                                             \
		(slurm_step_id_t){ .job_id = (job), .step_het_comp = NO_VAL, .step_id = NO_VAL }, \
		flags)
#endif

/* This node's address, where the launch credential has one: for a cloud or dynamic node. */
static inline const slurm_addr_t *slurm_credential_address(const stepd_step_rec_t *step)
{
#if SLURM_SINCE(23, 11)
	slurm_hosts nodes = step->node_addrs ? slurm_hostlist_create(step->node_list) : NULL;
	const int index = nodes ? slurm_hostlist_find(nodes, step->node_name) : -1;

	slurm_hostlist_destroy(nodes);
	return index < 0 ? NULL : &step->node_addrs[index];
#else
	return NULL;
#endif
}

#endif
