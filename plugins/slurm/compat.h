/* Slurm's headers, and all that differs between its releases. */
#ifndef DCONN_SLURM_COMPAT_H
#define DCONN_SLURM_COMPAT_H

#include <signal.h>
#include <slurm/slurm.h>

#define SLURM_SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#include <src/common/env.h>
#include <src/common/hostlist.h>
#include <src/common/list.h>
#include <src/common/pack.h>
#include <src/common/parse_config.h>
#include <src/common/read_config.h>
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

static inline bool slurm_kill_step(const slurm_step_id_t *id)
{
#if SLURM_SINCE(25, 11)
	slurm_step_id_t whole = *id;

	whole.step_het_comp = NO_VAL;
	return slurm_kill_job_step(&whole, SIGKILL, 0) == SLURM_SUCCESS;
#elif SLURM_SINCE(23, 11)
	return slurm_kill_job_step(id->job_id, id->step_id, SIGKILL, 0) == SLURM_SUCCESS;
#else
	return slurm_kill_job_step(id->job_id, id->step_id, SIGKILL) == SLURM_SUCCESS;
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

/* slurmstepd sets `exited` and then the status, which is -1 until then, and takes no lock. */
static inline bool slurm_task_status(const stepd_step_task_info_t *task, int *status)
{
	if (!__atomic_load_n(&task->exited, __ATOMIC_ACQUIRE))
		return false;
	*status = __atomic_load_n(&task->estatus, __ATOMIC_ACQUIRE);
	return *status != -1;
}

#endif
