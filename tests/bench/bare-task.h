/* How bare-server hands a rank's variables to bare-task: through a FIFO in the current folder. */
#ifndef BARE_TASK_H
#define BARE_TASK_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* If this is set, the ranks get PMI-2 in place of PMIx. */
#define BARE_PMI2_VARIABLE "BARE_PMI2"

/* Where that server listens, once it has opened the FIFOs. The address is abstract. */
static inline struct sockaddr_un bare_task_pmi_address(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "floor.%s.%s.%s",
		 getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"), getenv("SLURM_NODEID"));
	return address;
}

/* Blocks until the other side has opened it too. `access` is O_RDONLY or O_WRONLY. */
static inline int bare_task_open_fifo(unsigned long rank, int access)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "floor.%s.%s.rank%lu", getenv("SLURM_JOB_ID"),
		 getenv("SLURM_STEP_ID"), rank);
	mkfifo(path, S_IRUSR | S_IWUSR); /* the first of the two makes it */
	fd = open(path, access | O_CLOEXEC);
	if (access == O_RDONLY)
		unlink(path);
	return fd;
}

#endif
