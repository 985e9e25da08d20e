/*
 * An MPI program that checks one thing that depends on the launcher.
 *
 *   mpi-probe hello | appnum N | abort
 *
 * Rank 0 prints "ok CHECK, SIZE ranks" when it holds. "appnum N" expects MPI_APPNUM to be N.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void expect(bool holds, const char *what)
{
	if (!holds) {
		printf("FAIL %s\n", what);
		exit(1);
	}
}

/* Sends data between all ranks, so every address must be right. */
static void sum_ranks(int rank, int size)
{
	int sum;

	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	expect(sum == size * (size - 1) / 2, "allreduce");
}

int main(int argc, char **argv)
{
	const char *check = argc > 1 ? argv[1] : "hello";
	int rank, size, found, *appnum;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	sum_ranks(rank, size);

	if (strcmp(check, "appnum") == 0) {
		MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &found);
		expect(argc > 2 && found && *appnum == strtol(argv[2], NULL, 10), "MPI_APPNUM");
	} else if (strcmp(check, "abort") == 0) {
		if (rank == size - 1)
			MPI_Abort(MPI_COMM_WORLD, 42);
		sleep(600);
	} else {
		expect(strcmp(check, "hello") == 0, "unknown check");
	}
	MPI_Barrier(MPI_COMM_WORLD);
	/* Without a working launcher each rank starts alone, and says "1 ranks". */
	if (rank == 0)
		printf("ok %s, %d ranks\n", check, size);
	return MPI_Finalize();
}
