/*
 * Slurm's MPI plugin interface. srun calls the client hooks, slurmstepd the others, and the daemons
 * only those for mpi.conf.
 */
#ifndef DCONN_SLURM_PLUGIN_H
#define DCONN_SLURM_PLUGIN_H

#include "compat/releases.h"
#include "config/settings.h"
#include "net/socket.h"

/* Passes the head's port and public key to slurmstepd, which hides it from the tasks. */
#define CONTACT_VARIABLE "SLURM_DCONN_CONTACT"
/* Says in the same way that the step was spawned. */
#define SPAWNED_VARIABLE "SLURM_DCONN_SPAWNED"
/* srun copies each setting's variable under this prefix, which Slurm exports even with
 * --export=NONE. */
#define CARRIED_PREFIX "SLURM_"

int init(void);
int fini(void);

/* client.c */
/* In srun. Exits if a setting is not valid. */
void client_init(void);
mpi_plugin_client_state_t *mpi_p_client_prelaunch(const slurm_client_info *step, char ***env);
int mpi_p_client_fini(mpi_plugin_client_state_t *state);

/* stepd.c */
int mpi_p_slurmstepd_prefork(const stepd_step_rec_t *step, char ***env);
int mpi_p_slurmstepd_task(const slurm_task_info *task, char ***env);
void stepd_finish(void);

/* conf.c */
void mpi_p_conf_options(s_p_options_t **options, int *count);
void mpi_p_conf_set(s_p_hashtbl_t *table);
s_p_hashtbl_t *mpi_p_conf_get(void);
slurm_list mpi_p_conf_get_printable(void);
/* The mpi.conf value of the setting at `index`, or NULL. */
const char *conf_value(size_t index);
/* As a list for the user, or NULL. */
const char *conf_misspelt_keys(void);
struct port_range conf_srun_ports(void);

#endif
