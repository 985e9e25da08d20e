/* The last rank dies, and the others go on without it. Needs Open MPI 5, with ULFM turned on. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

#include <mpi-ext.h>

int main(int argc, char **argv)
{
	int rank, size, one = 1, count;
	MPI_Comm survivors;

	MPI_Init(&argc, &argv);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == size - 1)
		raise(SIGKILL);

	/* This barrier fails. A rank that sees so revokes the communicator, which tells the rest.
	 */
	if (MPI_Barrier(MPI_COMM_WORLD) != MPI_SUCCESS)
		MPIX_Comm_revoke(MPI_COMM_WORLD);
	MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors);

	MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, survivors);
	if (rank == 0)
		printf("%d of %d ranks have survived\n", count, size);
	MPI_Comm_free(&survivors);
	MPI_Finalize();
	return 0;
}
