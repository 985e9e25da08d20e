/* Connects to the program that has published "ocean", and receives a temperature from it. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

/* A lookup fails until the other program has published the name, so try for a minute. */
static void look_up(const char *name, char *port)
{
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	for (int tries = 0; MPI_Lookup_name(name, MPI_INFO_NULL, port) != MPI_SUCCESS; tries++) {
		if (tries == 60)
			MPI_Abort(MPI_COMM_WORLD, 1);
		sleep(1);
	}
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv)
{
	char port[MPI_MAX_PORT_NAME] = "";
	double temperature;
	MPI_Comm ocean;
	int rank, size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0)
		look_up("ocean", port);
	MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &ocean);
	if (rank == 0) {
		MPI_Comm_remote_size(ocean, &size);
		MPI_Recv(&temperature, 1, MPI_DOUBLE, 0, 0, ocean, MPI_STATUS_IGNORE);
		printf("The ocean has %d ranks, and is at %.0f degrees\n", size, temperature);
	}
	MPI_Comm_disconnect(&ocean);
	MPI_Finalize();
	return 0;
}
