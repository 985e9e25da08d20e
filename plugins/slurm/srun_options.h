/* srun's options. Slurm tells a plugin none, but srun exports them. Elsewhere, none is set. */
#ifndef DCONN_SLURM_SRUN_OPTIONS_H
#define DCONN_SLURM_SRUN_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* An option that takes no value reads "set". */
bool srun_option_is(const char *name, const char *wanted);
/* 0 unless it was given, as a number. */
uint32_t srun_option_number(const char *name);

#endif
