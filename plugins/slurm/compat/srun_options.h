/*
 * Fault: Slurm passes none of srun's options to an MPI plugin.
 * Releases: 22.05 to 26.05. Tests: srun-options.bats and family-srun.bats.
 *
 * They are read from srun's exported variables. In any other program, no option is set.
 */
#ifndef DCONN_SLURM_COMPAT_SRUN_OPTIONS_H
#define DCONN_SLURM_COMPAT_SRUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "releases.h"

/* An option that takes no value reads "set". */
bool srun_option_is(const char *name, const char *wanted);
/* 0 unless it was given, as a number. */
uint32_t srun_option_number(const char *name);
/* Those for one component of a heterogeneous step, or else the first's. NULL outside srun. */
const slurm_opt_t *srun_options_of(uint32_t component);

#endif
