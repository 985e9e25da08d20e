/*
 * Runs a program as one rank of bare-server, in a step where Slurm starts every rank as a task.
 *
 *   srun --mpi=none --ntasks-per-node=RANKS_EACH bare-task RANKS_EACH PROGRAM...
 *
 * The node's first task starts ./bare-server. Link this statically, so that it adds little.
 */
#include "bare-task.h"

#include <err.h>
#include <string.h>

static void start_server(const char *ranks_each)
{
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (fork() != 0)
		return;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) /* or the step would wait for it */
		dup2(null, fd);
	execl("./bare-server", "bare-server", "-n", ranks_each, (char *)NULL);
	_exit(EXIT_FAILURE);
}

static void connect_pmi2(void)
{
	const struct sockaddr_un address = bare_task_pmi_address();
	const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	char number[sizeof("-2147483648")];

	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) != 0)
		err(1, "cannot reach the server");
	snprintf(number, sizeof(number), "%d", fd);
	setenv("PMI_FD", number, 1);
}

int main(int argc, char **argv)
{
	const char *rank = getenv("SLURM_PROCID"), *local_rank = getenv("SLURM_LOCALID");
	static char variables[1 << 16];
	size_t size = 0;
	ssize_t got;
	int fd;

	if (argc < 3 || !rank || !local_rank)
		errx(2, "run it with srun, and give RANKS_EACH PROGRAM...");
	if (strcmp(local_rank, "0") == 0)
		start_server(argv[1]);
	fd = bare_task_open_fifo(strtoul(rank, NULL, 10), O_RDONLY);
	while ((got = read(fd, variables + size, sizeof(variables) - 1 - size)) > 0)
		size += (size_t)got;
	for (char *variable = variables; *variable; variable += strlen(variable) + 1)
		putenv(variable);
	if (getenv(BARE_PMI2_VARIABLE))
		connect_pmi2();
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
