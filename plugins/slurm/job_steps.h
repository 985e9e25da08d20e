/* The steps and nodes of srun's job, as the head asks for them. All calls may block. */
#ifndef DCONN_SLURM_JOB_STEPS_H
#define DCONN_SLURM_JOB_STEPS_H

#include "job/layout.h"
#include "rpc/invitation.h"

/* See struct head_host. `job` may be any component of a heterogeneous job. */
bool job_steps_list(uint32_t job, struct writer *steps, struct dconn_error *error);
void job_steps_find_removed_nodes(uint32_t job, const struct layout *layout, bool *is_removed);
bool job_steps_deliver(const char *nspace, const char *nodes, struct invitation invitation);

#endif
