/*
 * An MPI program that checks one thing that depends on the launcher.
 *
 *   mpi-probe hello | alltoall | nodes N | appnum N | universe N | names | accept | spawn
 *   mpi-probe abort | crash
 *   mpi-probe parts WORDS   of server, disconnects, receives and dies
 *   mpi-probe astray finalize | recv   hangs: rank 5 finalizes early, or 4 and 5 both receive
 *   mpi-probe serves N | joins N   two steps meet by a published port, and are N ranks together
 *   mpi-probe hosts N | visits     once the file "go" exists, accepts N clients in turn, on a port
 *                                  that it has put in a file; each rank that visits is a client
 *   mpi-probe shrink SIZE    with ULFM: reduces until losses have left SIZE ranks
 *   mpi-probe session [twice | subset | halves]
 *   mpi-probe runs COMMAND   rank 0 runs it through the shell, between MPI_Init and MPI_Finalize
 *   mpi-probe library        prints the library's name and release, under no launcher
 *
 * Rank 0 prints "ok CHECK, SIZE ranks" when it holds. "nodes N" expects the ranks to share N nodes,
 * and "appnum N" and "universe N" expect MPI_APPNUM and MPI_UNIVERSE_SIZE to be N. "accept" needs
 * two ranks or more. A session makes a communicator of all ranks; with "twice" a second session
 * follows it. With "subset" only the even ranks make one, and with "halves" the odd ranks too.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#endif

#define CHILDREN 2
#define AWKWARD_ARGUMENT "two words; $HOME"
#define EXIT_LACKING 77 /* the library has no such call */

static char *program;
static const char *argument = "";
static int rank, size;

static void expect(bool holds, const char *what)
{
	if (!holds) {
		printf("FAIL %s\n", what);
		exit(1);
	}
}

/* Sends data between all ranks, so every address must be right. Returns their number. */
static int sum_ranks(MPI_Comm comm)
{
	int own, count, sum;

	MPI_Comm_rank(comm, &own);
	MPI_Comm_size(comm, &count);
	MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, comm);
	expect(sum == count * (count - 1) / 2, "allreduce");
	return count;
}

static int sum_both_sides(MPI_Comm bridge, bool high)
{
	MPI_Comm both;
	int count;

	MPI_Intercomm_merge(bridge, high, &both);
	count = sum_ranks(both);
	MPI_Comm_free(&both);
	MPI_Comm_disconnect(&bridge);
	return count;
}

/*
 * MPICH 4.0 on UCX over TCP can hang in MPI_Finalize, under any launcher, if one rank enters it
 * while another has yet to leave the last call. The pause makes that rare, so no test relies on it.
 */
static int finalize(void)
{
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 50000000
	usleep(200000);
#endif
	return MPI_Finalize();
}

static void check_hello(void)
{
	sum_ranks(MPI_COMM_WORLD);
}

/* Each pair of ranks has a number of its own, in each direction. */
static void check_alltoall(void)
{
	unsigned *const numbers = calloc((size_t)size, 2 * sizeof(*numbers));
	const unsigned own = (unsigned)rank, count = (unsigned)size;

	expect(numbers, "calloc");
	for (unsigned peer = 0; peer < count; peer++)
		numbers[peer] = own * count + peer;
	MPI_Alltoall(numbers, 1, MPI_UNSIGNED, numbers + count, 1, MPI_UNSIGNED, MPI_COMM_WORLD);
	for (unsigned peer = 0; peer < count; peer++)
		expect(numbers[count + peer] == peer * count + own, "alltoall");
	free(numbers);
}

static void check_nodes(void)
{
	int local_rank, is_first, nodes;
	MPI_Comm node;

	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
	MPI_Comm_rank(node, &local_rank);
	sum_ranks(node);
	MPI_Comm_free(&node);
	is_first = local_rank == 0;
	MPI_Allreduce(&is_first, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	expect(nodes == strtol(argument, NULL, 10), "the number of nodes");
}

static void check_attribute(int key, const char *name)
{
	int found, *value;

	MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
	expect(argument[0] && found && *value == strtol(argument, NULL, 10), name);
}

static void check_appnum(void)
{
	check_attribute(MPI_APPNUM, "MPI_APPNUM");
}

static void check_universe(void)
{
	check_attribute(MPI_UNIVERSE_SIZE, "MPI_UNIVERSE_SIZE");
}

/* Rank 0 publishes the port, and the others find it. */
static void share_port(char port[MPI_MAX_PORT_NAME])
{
	if (rank == 0)
		MPI_Publish_name("probe", MPI_INFO_NULL, port);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank != 0)
		MPI_Lookup_name("probe", MPI_INFO_NULL, port);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		MPI_Unpublish_name("probe", MPI_INFO_NULL, port);
}

static void check_names(void)
{
	char port[MPI_MAX_PORT_NAME] = "";

	if (rank == 0)
		strcpy(port, "harbour");
	share_port(port);
	expect(strcmp(port, "harbour") == 0, "the published port");
}

static void check_accept(void)
{
	char port[MPI_MAX_PORT_NAME] = "";
	bool connects = rank >= size / 2;
	MPI_Comm side, bridge;

	MPI_Comm_split(MPI_COMM_WORLD, connects, rank, &side);
	if (rank == 0)
		MPI_Open_port(MPI_INFO_NULL, port);
	share_port(port);
	if (connects)
		MPI_Comm_connect(port, MPI_INFO_NULL, 0, side, &bridge);
	else
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, side, &bridge);
	expect(sum_both_sides(bridge, connects) == size, "the size of both sides");
	MPI_Comm_free(&side);
}

static void check_serves(void)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm bridge;

	if (rank == 0) {
		MPI_Open_port(MPI_INFO_NULL, port);
		MPI_Publish_name("service", MPI_INFO_NULL, port);
	}
	MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &bridge);
	expect(sum_both_sides(bridge, false) == strtol(argument, NULL, 10),
	       "the size of both steps");
	if (rank == 0)
		MPI_Unpublish_name("service", MPI_INFO_NULL, port);
}

static void check_joins(void)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm bridge;

	/* Libraries differ in which of the two gets a lookup's error. */
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	for (int tries = 0; rank == 0 && MPI_Lookup_name("service", MPI_INFO_NULL, port); tries++) {
		expect(tries < 600, "the lookup");
		usleep(50000);
	}
	expect(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &bridge) == MPI_SUCCESS,
	       "the connect");
	expect(sum_both_sides(bridge, true) == strtol(argument, NULL, 10),
	       "the size of both steps");
}

static void check_hosts(void)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm bridge;

	MPI_Open_port(MPI_INFO_NULL, port);
	MPI_Publish_name("service", MPI_INFO_NULL, port);
	expect(symlink(port, "port") == 0, "the file for the port");
	for (int tries = 0; access("go", F_OK) != 0; tries++) {
		expect(tries < 600, "the wait for the file");
		usleep(50000);
	}
	for (long left = strtol(argument, NULL, 10); left > 0; left--) {
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge);
		expect(sum_both_sides(bridge, false) == 2, "the size of both sides");
	}
}

static void check_visits(void)
{
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm bridge;

	for (int tries = 0; readlink("port", port, sizeof(port) - 1) < 0; tries++) {
		expect(tries < 600, "the wait for the port");
		usleep(50000);
	}
	MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
	expect(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge) == MPI_SUCCESS,
	       "the connect");
	expect(sum_both_sides(bridge, true) == 2, "the size of both sides");
}

/* Two steps of one rank meet at the port's file. The argument says what happens then. */
static void check_parts(void)
{
	const bool serves = strstr(argument, "server") != NULL;
	char port[MPI_MAX_PORT_NAME] = "";
	MPI_Comm bridge;

	if (serves) {
		MPI_Open_port(MPI_INFO_NULL, port);
		expect(symlink(port, "port") == 0, "the file for the port");
		MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge);
	} else {
		expect(readlink("port", port, sizeof(port) - 1) > 0, "the port");
		MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge);
	}
	MPI_Barrier(bridge);
	if (strstr(argument, "disconnects"))
		MPI_Comm_disconnect(&bridge);
	if (strstr(argument, "receives"))
		MPI_Recv(port, 1, MPI_CHAR, 0, 0, bridge, MPI_STATUS_IGNORE);
	if (strstr(argument, "dies"))
		_exit(3);
	for (int tries = 0; access("go", F_OK) != 0; tries++) {
		expect(tries < 600, "the wait for the file");
		usleep(50000);
	}
}

static void check_spawn(void)
{
	char *arguments[] = { "child", AWKWARD_ARGUMENT, NULL };
	MPI_Comm children;

	MPI_Comm_spawn(program, arguments, CHILDREN, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
		       MPI_ERRCODES_IGNORE);
	expect(sum_both_sides(children, false) == size + CHILDREN, "the size of the family");
}

static void be_child(void)
{
	MPI_Comm parent;

	MPI_Comm_get_parent(&parent);
	expect(parent != MPI_COMM_NULL && size == CHILDREN, "a child's parent and size");
	expect(strcmp(argument, AWKWARD_ARGUMENT) == 0, "a child's argument");
	sum_both_sides(parent, true);
	exit(MPI_Finalize());
}

static void check_runs(void)
{
	fflush(stdout);
	/* NOLINTNEXTLINE(cert-env33-c): the command is the test's own */
	expect(rank != 0 || system(argument) == 0, "the command");
}

static void check_abort(void)
{
	if (rank == size - 1)
		MPI_Abort(MPI_COMM_WORLD, 42);
	sleep(600);
}

static void check_crash(void)
{
	if (rank == size - 1)
		_exit(3);
	sleep(600);
}

/* Without a working launcher each rank starts alone, and says "1 ranks". */
static void say_passed(const char *check)
{
	if (rank == 0)
		printf("ok %s, %d ranks\n", check, size);
}

#ifdef OMPI_HAVE_MPI_EXT_FTMPI
/* Returns at the first error, which only a loss may cause. The file "go" ends the program. */
static void reduce_until_loss(MPI_Comm comm)
{
	int result, class, own, all;

	do {
		own = access("go", F_OK) == 0;
		result = MPI_Allreduce(&own, &all, 1, MPI_INT, MPI_MAX, comm);
		if (result == MPI_SUCCESS && all)
			exit(MPI_Finalize());
	} while (result == MPI_SUCCESS);
	MPI_Error_class(result, &class);
	expect(class == MPIX_ERR_PROC_FAILED || class == MPIX_ERR_REVOKED, "the error's class");
}

static void check_shrink(void)
{
	MPI_Comm comm, smaller;

	MPI_Comm_dup(MPI_COMM_WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	MPI_Barrier(comm);
	if (rank == 0)
		puts("running");
	fflush(stdout);
	while (size > strtol(argument, NULL, 10)) {
		reduce_until_loss(comm);
		MPIX_Comm_revoke(comm);
		expect(MPIX_Comm_shrink(comm, &smaller) == MPI_SUCCESS, "shrink");
		MPI_Comm_free(&comm);
		comm = smaller;
		MPI_Comm_size(comm, &size);
	}
	sum_ranks(comm);
	MPI_Comm_free(&comm);
	expect(MPI_Finalize() == MPI_SUCCESS, "finalize");
	printf("rank %d: finished among %d\n", rank, size);
	exit(0);
}
#else
static void check_shrink(void)
{
	puts("this library has no ULFM");
	exit(EXIT_LACKING);
}
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
/* The ranks from `first` on, `stride` apart, make a communicator if this rank is among them. */
static void meet_in_group(MPI_Group world, int first, int stride)
{
	int range[1][3] = { { first, size - 1, stride } };
	MPI_Group group;
	MPI_Comm comm;

	if (rank % stride != first)
		return;
	MPI_Group_range_incl(world, 1, range, &group);
	MPI_Comm_create_from_group(group, "probe", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	expect(sum_ranks(comm) == (size - first + stride - 1) / stride, "the size of the group");
	MPI_Comm_free(&comm);
	MPI_Group_free(&group);
}

static void hold_session(const char *kind)
{
	MPI_Session session;
	MPI_Group world;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
	MPI_Group_rank(world, &rank);
	MPI_Group_size(world, &size);
	if (strcmp(kind, "subset") == 0)
		meet_in_group(world, 0, 2);
	else if (strcmp(kind, "halves") == 0)
		meet_in_group(world, rank % 2, 2);
	else
		meet_in_group(world, 0, 1);
	MPI_Group_free(&world);
	MPI_Session_finalize(&session);
}

static int run_session(void)
{
	hold_session(argument);
	if (strcmp(argument, "twice") == 0)
		hold_session(argument);
	say_passed("session");
	return 0;
}
#else
static int run_session(void)
{
	puts("this library has no sessions");
	return EXIT_LACKING;
}
#endif

static int name_library(void)
{
#if defined(OMPI_MAJOR_VERSION)
	printf("Open MPI %d.%d.%d\n", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
	printf("MPICH %s\n", MPICH_VERSION);
#else
	printf("MPI %d.%d\n", MPI_VERSION, MPI_SUBVERSION);
#endif
	return 0;
}

/* The other ranks go on to the barrier in main(). */
static void check_astray(void)
{
	if (rank == 5) {
		puts("running");
		fflush(stdout);
	}
	if (rank == 5 && strcmp(argument, "finalize") == 0)
		exit(MPI_Finalize());
	if ((rank == 4 || rank == 5) && strcmp(argument, "recv") == 0)
		MPI_Recv(NULL, 0, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static const struct check {
	const char *name;
	void (*run)(void);
} checks[] = {
	{ "hello", check_hello },   { "nodes", check_nodes },
	{ "appnum", check_appnum }, { "names", check_names },
	{ "accept", check_accept }, { "serves", check_serves },
	{ "joins", check_joins },   { "hosts", check_hosts },
	{ "visits", check_visits }, { "spawn", check_spawn },
	{ "parts", check_parts },   { "child", be_child },
	{ "abort", check_abort },   { "crash", check_crash },
	{ "astray", check_astray }, { "universe", check_universe },
	{ "runs", check_runs },     { "alltoall", check_alltoall },
	{ "shrink", check_shrink }, { NULL, NULL },
};

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "hello";
	const struct check *check = checks;

	if (argc > 2)
		argument = argv[2];
	if (strcmp(name, "library") == 0)
		return name_library();
	if (strcmp(name, "session") == 0)
		return run_session();
	while (check->name && strcmp(check->name, name) != 0)
		check++;
	expect(check->name, "unknown check");
	program = argv[0];
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	sum_ranks(MPI_COMM_WORLD);
	check->run();
	MPI_Barrier(MPI_COMM_WORLD);
	say_passed(name);
	return finalize();
}
