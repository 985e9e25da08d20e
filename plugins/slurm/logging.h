/* Sets up the log in srun and in slurmstepd, from dconn's settings and Slurm's debug levels. */
#ifndef DCONN_SLURM_LOGGING_H
#define DCONN_SLURM_LOGGING_H

#include "compat/releases.h"
#include "config/settings.h"

/* The head logs to srun's standard error, if DCONN_LOG or -v asks for info or debug. */
void logging_start_in_srun(const struct settings *settings);
/*
 * The monitor logs to slurmd's log. `site` has the settings' values, as in the job description.
 * Returns the level, which is the agent's too.
 */
enum verbosity logging_start_in_stepd(const stepd_step_rec_t *step, char **env,
				      const char *const *site);
/* Reports the lines that were dropped last. */
void logging_flush(void);
/* To slurmd's log, whatever the job has set, and however much it has logged. */
void logging_write_record(const char *line);

#endif
