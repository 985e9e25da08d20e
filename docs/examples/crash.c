/* A program with a bug: rank 1 writes through a null pointer. */
#include <mpi.h>
#include <stddef.h>

static void store(int *place, int value)
{
	*place = value;
}

int main(int argc, char **argv)
{
	int rank, value;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	store(rank == 1 ? NULL : &value, rank);
	MPI_Finalize();
	return 0;
}
