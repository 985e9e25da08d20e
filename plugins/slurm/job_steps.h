/* The other steps of srun's job, as the head asks for them. Both calls may block. */
#ifndef DCONN_SLURM_JOB_STEPS_H
#define DCONN_SLURM_JOB_STEPS_H

#include "rpc/invitation.h"

/* See struct head_host. `job` may be any component of a heterogeneous job. */
bool job_steps_list(uint32_t job, struct writer *steps, struct dconn_error *error);
bool job_steps_deliver(const char *nspace, const char *nodes, struct invitation invitation);

#endif
