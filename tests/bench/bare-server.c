/*
 * The floor of contrib/benchmark: the least that a launcher on libpmix can do for a fence. It reads
 * and writes a ready TCP tree from inside the upcall, with no second thread, no authentication and
 * no recovery. So it is for a cluster of one's own.
 *
 *   srun --mpi=none --ntasks-per-node=1 bare-server [-n RANKS_EACH] PROGRAM...
 *
 * It starts the node's ranks itself, so it also saves what Slurm spends on each task. With no
 * PROGRAM it serves ranks that Slurm has started: see bare-task.c. Those get PMI-2, and no libpmix,
 * if BARE_PMI2 is set.
 *
 * Unless PMIX_MCA_gds is set, one rank gets the hash store and several get libpmix's default ones,
 * and the server's topology. The nodes find each other through files in the current folder.
 */
#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "bare-pmi2.h"
#include "bare-pmix.h"
#include "bare-task.h"
#include "lib/coll/schedule.h"
#include "ranks.h"

#define ADDRESS_TRIES 6000

static uint32_t self;
static struct tree_place place;
static int parent = -1, children[TREE_FANOUT];

static void send_data(int fd, struct data data)
{
	const struct iovec parts[] = { { &data.size, sizeof(data.size) },
				       { data.bytes, data.size } };

	MUST(writev(fd, parts, 2) == (ssize_t)(sizeof(data.size) + data.size));
}

static void append_from(int fd, struct data *data)
{
	uint64_t size;

	MUST(recv(fd, &size, sizeof(size), MSG_WAITALL) == sizeof(size));
	if (!size)
		return;
	data->bytes = realloc(data->bytes, data->size + size);
	MUST(data->bytes && recv(fd, data->bytes + data->size, size, MSG_WAITALL) == (ssize_t)size);
	data->size += size;
}

static struct data allgather(struct data data)
{
	for (unsigned i = 0; i < place.child_count; i++)
		append_from(children[i], &data);
	if (self) {
		send_data(parent, data);
		data.size = 0;
		append_from(parent, &data);
	}
	for (unsigned i = 0; i < place.child_count; i++)
		send_data(children[i], data);
	return data;
}

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t proc_count,
			      const pmix_info_t info[], size_t info_count, char *bytes, size_t size,
			      pmix_modex_cbfunc_t done, void *context)
{
	struct data data = { bytes, 0 };

	for (size_t i = 0; i < info_count; i++)
		if (PMIX_CHECK_KEY(&info[i], PMIX_COLLECT_DATA) && PMIX_INFO_TRUE(&info[i]))
			data.size = size;
	data = allgather(data);
	done(PMIX_SUCCESS, data.size ? data.bytes : NULL, data.size, context, free, data.bytes);
	return PMIX_SUCCESS;
}

static const char *address_file(uint32_t node)
{
	static char path[64];

	snprintf(path, sizeof(path), "floor.%s.%s.%u", getenv("SLURM_JOB_ID"),
		 getenv("SLURM_STEP_ID"), node);
	return path;
}

static int open_socket(void)
{
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	MUST(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0);
	return fd;
}

/* The address is the text of a symbolic link, which appears whole or not at all. */
static int listen_for_children(void)
{
	struct sockaddr_in own = { 0 };
	const int fd = open_socket();
	char host[256], text[300];

	MUST(listen(fd, TREE_FANOUT) == 0 && gethostname(host, sizeof(host)) == 0);
	MUST(getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }) == 0);
	snprintf(text, sizeof(text), "%s %u", host, ntohs(own.sin_port));
	MUST(symlink(text, address_file(self)) == 0);
	return fd;
}

static void dial_parent(void)
{
	const struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM };
	char text[300] = "", *port = text;
	struct addrinfo *found;

	for (int tries = 0; readlink(address_file(place.parent), text, sizeof(text) - 1) < 0;
	     tries++)
		MUST(tries < ADDRESS_TRIES && usleep(10000) == 0);
	strsep(&port, " ");
	MUST(getaddrinfo(text, port, &hints, &found) == 0);
	parent = open_socket();
	MUST(connect(parent, found->ai_addr, found->ai_addrlen) == 0);
	freeaddrinfo(found);
}

static void connect_tree(void)
{
	const int listener = listen_for_children();

	if (self)
		dial_parent();
	for (unsigned i = 0; i < place.child_count; i++) {
		children[i] = accept(listener, NULL, NULL);
		MUST(children[i] >= 0);
	}
	unlink(address_file(self));
	close(listener);
}

static uint32_t number_from(const char *variable)
{
	const char *text = getenv(variable);

	if (!text)
		errx(2, "run it with srun");
	return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
	const bool has_count = argc > 2 && strcmp(argv[1], "-n") == 0;
	const unsigned long each = has_count ? strtoul(argv[2], NULL, 10) : 1;
	char *const *const program = argv + (has_count ? 3 : 1);
	const struct bare_job job = { number_from("SLURM_NODEID"),
				      number_from("SLURM_STEP_NUM_NODES"), (uint32_t)each };

	if (each < 1 || each > MOST_RANKS_EACH)
		errx(2, "give [-n RANKS_EACH] PROGRAM..., with 1 to %u ranks", MOST_RANKS_EACH);
	if (each == 1)
		setenv("PMIX_MCA_gds", "hash", 0);
	self = job.node;
	place = schedule_tree(self, job.nodes);
	connect_tree();
	if (getenv(BARE_PMI2_VARIABLE)) {
		bare_pmi2_serve_tasks(&job, allgather);
		return EXIT_SUCCESS;
	}
	bare_pmix_start(&job, on_fence);
	if (program[0])
		return bare_pmix_run(&job, program) ? EXIT_SUCCESS : EXIT_FAILURE;
	bare_pmix_serve_tasks(&job);
	return EXIT_SUCCESS;
}
