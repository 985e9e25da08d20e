/* A manager fills the rest of its allocation with copies of itself, which then report to it. */
#include <mpi.h>
#include <stdio.h>

static void manage(const char *program)
{
	int *universe_size, is_set, count;
	MPI_Comm workers;

	MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe_size, &is_set);
	if (!is_set || *universe_size < 2) {
		fprintf(stderr, "There is no room for a worker\n");
		MPI_Abort(MPI_COMM_WORLD, 1);
	}
	MPI_Comm_spawn(program, MPI_ARGV_NULL, *universe_size - 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
		       &workers, MPI_ERRCODES_IGNORE);
	MPI_Reduce(NULL, &count, 1, MPI_INT, MPI_SUM, MPI_ROOT, workers);
	printf("The universe size is %d, and %d workers have reported\n", *universe_size, count);
	MPI_Comm_disconnect(&workers);
}

static void work(MPI_Comm manager)
{
	int one = 1;

	MPI_Reduce(&one, NULL, 1, MPI_INT, MPI_SUM, 0, manager);
	MPI_Comm_disconnect(&manager);
}

int main(int argc, char **argv)
{
	MPI_Comm parent;

	MPI_Init(&argc, &argv);
	MPI_Comm_get_parent(&parent);
	if (parent == MPI_COMM_NULL)
		manage(argv[0]);
	else
		work(parent);
	MPI_Finalize();
	return 0;
}
