/* Publishes a port as "ocean", and sends a temperature to the program that connects to it. */
#include <mpi.h>

int main(int argc, char **argv)
{
	char port[MPI_MAX_PORT_NAME] = "";
	double temperature = 18;
	MPI_Comm atmosphere;
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0) {
		MPI_Open_port(MPI_INFO_NULL, port);
		MPI_Publish_name("ocean", MPI_INFO_NULL, port);
	}
	MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &atmosphere);
	if (rank == 0) {
		MPI_Unpublish_name("ocean", MPI_INFO_NULL, port);
		MPI_Close_port(port);
		MPI_Send(&temperature, 1, MPI_DOUBLE, 0, 0, atmosphere);
	}
	MPI_Comm_disconnect(&atmosphere);
	MPI_Finalize();
	return 0;
}
