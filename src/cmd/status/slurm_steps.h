/* Finds Slurm's steps for dconn status, with squeue and scontrol. */
#ifndef DCONN_CMD_STATUS_SLURM_STEPS_H
#define DCONN_CMD_STATUS_SLURM_STEPS_H

#include <dconn/dconn.h>

#include "cmd/status/steps.h"

/*
 * Adds the steps that `wanted` names, or if that is NULL those of the calling user. Where Slurm is
 * not installed, it finds none.
 */
bool steps_add_slurms(struct steps *steps, const char *wanted, uint64_t deadline_ms,
		      struct dconn_error *error);

#endif
