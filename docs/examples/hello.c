/* The ranks count themselves, and rank 0 prints the number and the name of the MPI library. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	char library[MPI_MAX_LIBRARY_VERSION_STRING];
	int rank, length, one = 1, count;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	MPI_Get_library_version(library, &length);
	library[strcspn(library, ",\n")] = '\0';
	if (rank == 0)
		printf("Hello from %d rank%s of %s\n", count, count == 1 ? "" : "s", library);
	MPI_Finalize();
	return 0;
}
