/* The plugin's identity, and its load and unload hooks. */
#include <errno.h>

#include "plugin.h"

const char plugin_name[] = "PMIx over direct connections (dconn)";
const char plugin_type[] = "mpi/pmix_dconn";
const uint32_t plugin_id = 1101; /* clear of Slurm's own, which count from 101 */
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/*
 * srun loads the plugin before it asks for nodes, so a bad setting is refused before the job
 * queues. A later refusal would have srun wait half a minute for tasks that it never launched.
 */
int init(void)
{
	if (strcmp(program_invocation_short_name, "srun") == 0)
		client_init();
	return SLURM_SUCCESS;
}

int fini(void)
{
	stepd_finish();
	mpi_p_conf_set(NULL);
	return SLURM_SUCCESS;
}
