/* How bare-server hands a rank's variables to bare-task: through a FIFO in the current folder. */
#ifndef BARE_TASK_H
#define BARE_TASK_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
