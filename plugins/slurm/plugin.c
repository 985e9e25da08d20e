/* What Slurm knows the plugin by. */
#include "plugin.h"

const char plugin_name[] = "PMIx over direct connections (dconn)";
const char plugin_type[] = "mpi/pmix_dconn";
const uint32_t plugin_id = 1101; /* clear of Slurm's own, which count from 101 */
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void)
{
	return SLURM_SUCCESS;
}

int fini(void)
{
	stepd_finish();
	mpi_p_conf_set(NULL);
	return SLURM_SUCCESS;
}
