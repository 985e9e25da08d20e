/*
 * The floor of contrib/benchmark: the least that a launcher on libpmix can do for a fence. It reads
 * and writes a ready TCP tree from inside the upcall, with no second thread, no authentication and
 * no recovery. So it is for a cluster of one's own, and for one rank on each node.
 *
 *   srun --mpi=none --ntasks-per-node=1 bare-server PROGRAM...
 *
 * The nodes find each other through files in the current folder.
 */
#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <pmix_server.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/schedule.h"

#define MUST(condition) ((condition) ? (void)0 : err(1, "%s", #condition))
#define ADDRESS_TRIES 6000

struct data {
	char *bytes;
	uint64_t size;
};

static uint32_t self, count;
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

static pmix_status_t on_fence(const pmix_proc_t procs[], size_t proc_count,
			      const pmix_info_t info[], size_t info_count, char *bytes, size_t size,
			      pmix_modex_cbfunc_t done, void *context)
{
	struct data data = { bytes, 0 };

	for (size_t i = 0; i < info_count; i++)
		if (PMIX_CHECK_KEY(&info[i], PMIX_COLLECT_DATA) && PMIX_INFO_TRUE(&info[i]))
			data.size = size;
	for (unsigned i = 0; i < place.child_count; i++)
		append_from(children[i], &data);
	if (self) {
		send_data(parent, data);
		data.size = 0;
		append_from(parent, &data);
	}
	for (unsigned i = 0; i < place.child_count; i++)
		send_data(children[i], data);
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

/* "n0,n1,..." or "0;1;...". The caller frees it. */
static char *encode_map(const char *prefix, char separator,
			pmix_status_t (*encode)(const char *input, char **output))
{
	char *text, *encoded;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (uint32_t node = 0; node < count; node++)
		fprintf(stream, "%.*s%s%u", node > 0, &separator, prefix, node);
	MUST(fclose(stream) == 0 && encode(text, &encoded) == PMIX_SUCCESS);
	free(text);
	return encoded;
}

static void start_server(pmix_proc_t *rank)
{
	static pmix_server_module_t upcalls = { .fence_nb = on_fence };
	pmix_info_t info[3] = { 0 };
	char host[16];

	snprintf(host, sizeof(host), "n%u", self);
	setenv("PMIX_MCA_gds", "hash", 0);
	setenv("HWLOC_COMPONENTS", "-x86", 0);
	setenv("HWLOC_PLUGINS_PATH", "", 0);
	PMIx_Info_load(&info[0], PMIX_HOSTNAME, host, PMIX_STRING);
	MUST(PMIx_server_init(&upcalls, info, 1) == PMIX_SUCCESS);
	PMIx_Info_load(&info[0], PMIX_JOB_SIZE, &count, PMIX_UINT32);
	PMIx_Info_load(&info[1], PMIX_NODE_MAP, encode_map("n", ',', PMIx_generate_regex),
		       PMIX_REGEX);
	PMIx_Info_load(&info[2], PMIX_PROC_MAP, encode_map("", ';', PMIx_generate_ppn), PMIX_REGEX);
	PMIx_server_register_nspace(rank->nspace, 1, info, 3, NULL, NULL);
	PMIx_server_register_client(rank, getuid(), getgid(), NULL, NULL, NULL);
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
	pmix_proc_t rank = { "floor", number_from("SLURM_PROCID") };
	char **environment = NULL;
	int status;
	pid_t pid;

	self = rank.rank;
	count = number_from("SLURM_NTASKS");
	place = schedule_tree(self, count);
	connect_tree();
	start_server(&rank);
	MUST(argc > 1 && PMIx_server_setup_fork(&rank, &environment) == PMIX_SUCCESS);
	MUST(posix_spawn(&pid, argv[1], NULL, NULL, argv + 1, environment) == 0);
	MUST(waitpid(pid, &status, 0) == pid);
	PMIx_server_finalize();
	return status != 0;
}
