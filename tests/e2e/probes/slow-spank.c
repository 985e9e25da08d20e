/* A SPANK plugin that holds slurmstepd, on the node that its argument names, at the point where it
 * runs as the job's user and has not started the tasks. */
#include <slurm/spank.h>
#include <string.h>
#include <unistd.h>

SPANK_PLUGIN(slow_spank, 1)

int slurm_spank_user_init(spank_t spank, int argc, char **argv)
{
	char host[64];

	if (argc != 1 || gethostname(host, sizeof(host)) != 0)
		return -1;
	if (strcmp(host, argv[0]) == 0) {
		slurm_error("slow-spank: %s waits as user %u", host, geteuid());
		sleep(2);
	}
	return 0;
}
