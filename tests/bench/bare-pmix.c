#include "bare-pmix.h"

#include <ftw.h>
#include <pmix.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bare-task.h"
#include "ranks.h"

#define NSPACE "floor"
#define HOST_FORMAT "node%u"

typedef void print_node_fn(FILE *stream, const struct bare_job *job, uint32_t node);
typedef pmix_status_t encode_fn(const char *input, char **output);

static char folder[] = "/tmp/bare-pmix-XXXXXX";
/* Of each local rank. */
static char **environments[MOST_RANKS_EACH];
/* For bare_pmix_serve_tasks(). */
static uint32_t unfinalized;
static sem_t all_finalized;

static void must_succeed(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		errx(1, "cannot %s: %s", what, PMIx_Error_string(status));
}

static void print_host(FILE *stream, const struct bare_job *job, uint32_t node)
{
	fprintf(stream, "%s" HOST_FORMAT, node ? "," : "", node);
}

static void print_ranks(FILE *stream, const struct bare_job *job, uint32_t node)
{
	fputs(node ? ";" : "", stream);
	for (uint32_t i = 0; i < job->ranks_each; i++)
		fprintf(stream, "%s%u", i ? "," : "", node * job->ranks_each + i);
}

static void load_map(pmix_info_t *info, const char *key, const struct bare_job *job,
		     print_node_fn *print_node, encode_fn *encode)
{
	char *text, *encoded;
	size_t size;
	FILE *const stream = open_memstream(&text, &size);

	MUST(stream);
	for (uint32_t node = 0; node < job->nodes; node++)
		print_node(stream, job, node);
	MUST(fclose(stream) == 0);
	must_succeed(encode(text, &encoded), "encode a map");
	PMIx_Info_load(info, key, encoded, PMIX_REGEX);
	free(encoded);
	free(text);
}

static void register_job(const struct bare_job *job)
{
	static const pmix_nspace_t nspace = NSPACE;
	const uint32_t size = job->nodes * job->ranks_each;
	pmix_info_t info[3] = { 0 };

	PMIx_Info_load(&info[0], PMIX_JOB_SIZE, &size, PMIX_UINT32);
	load_map(&info[1], PMIX_NODE_MAP, job, print_host, PMIx_generate_regex);
	load_map(&info[2], PMIX_PROC_MAP, job, print_ranks, PMIx_generate_ppn);
	must_succeed(PMIx_server_register_nspace(nspace, (int)job->ranks_each, info, 3, NULL, NULL),
		     "register the job");
}

static void register_rank(pmix_rank_t rank, char ***environment)
{
	const pmix_proc_t proc = { NSPACE, rank };

	must_succeed(PMIx_server_register_client(&proc, getuid(), getgid(), NULL, NULL, NULL),
		     "register a rank");
	must_succeed(PMIx_server_setup_fork(&proc, environment), "make a rank's environment");
}

/* libpmix frees and reallocates parts of it. */
static char **copy_environment(void)
{
	size_t count = 0;
	char **copy;

	while (environ[count])
		count++;
	copy = calloc(count + 1, sizeof(*copy));
	MUST(copy);
	for (size_t i = 0; i < count; i++) {
		copy[i] = strdup(environ[i]);
		MUST(copy[i]);
	}
	return copy;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

/* libpmix leaves the topology there. */
static void remove_folder(void)
{
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Slurm may kill the server as soon as the last rank has its answer, so the files go first. */
static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object, pmix_op_cbfunc_t done,
				  void *context)
{
	if (unfinalized && --unfinalized == 0) {
		remove_folder();
		sem_post(&all_finalized);
	}
	return PMIX_OPERATION_SUCCEEDED;
}

void bare_pmix_start(const struct bare_job *job, pmix_server_fencenb_fn_t fence)
{
	static pmix_server_module_t upcalls;
	char host[sizeof("node4294967295")];
	pmix_info_t info[] = {
		{ PMIX_HOSTNAME, .value = { PMIX_STRING, .data.string = host } },
		{ PMIX_SERVER_TMPDIR, .value = { PMIX_STRING, .data.string = folder } },
		{ PMIX_SERVER_SHARE_TOPOLOGY,
		  .value = { PMIX_BOOL, .data.flag = job->ranks_each > 1 } },
	};

	for (uint32_t i = 0; i < job->ranks_each; i++)
		environments[i] = copy_environment();
	MUST(mkdtemp(folder));
	upcalls.fence_nb = fence;
	upcalls.client_finalized = on_finalized;
	snprintf(host, sizeof(host), HOST_FORMAT, job->node);
	setenv("HWLOC_COMPONENTS", "-x86", 0);
	setenv("HWLOC_PLUGINS_PATH", "", 0);
	must_succeed(PMIx_server_init(&upcalls, info, 3), "start libpmix");
	register_job(job);
	for (uint32_t i = 0; i < job->ranks_each; i++)
		register_rank(job->node * job->ranks_each + i, &environments[i]);
}

bool bare_pmix_run(const struct bare_job *job, char *const *program)
{
	struct ranks ranks = { 0 };
	int error = 0;
	bool passed;

	while (program[0] && ranks.count < job->ranks_each && !error) {
		error = posix_spawnp(&ranks.pids[ranks.count], program[0], NULL, NULL, program,
				     environments[ranks.count]);
		ranks.count += !error;
	}
	if (error) {
		warnx("%s: %s", program[0], strerror(error));
		ranks_kill(&ranks);
	}
	passed = ranks_await(&ranks, NULL);
	PMIx_server_finalize();
	remove_folder();
	return passed && !error;
}

void bare_pmix_serve_tasks(const struct bare_job *job)
{
	unfinalized = job->ranks_each;
	MUST(sem_init(&all_finalized, 0, 0) == 0);
	for (uint32_t i = 0; i < job->ranks_each; i++) {
		FILE *task =
			fdopen(bare_task_open_fifo(job->node * job->ranks_each + i, O_WRONLY), "w");

		MUST(task);
		for (char **variable = environments[i]; *variable; variable++)
			if (strncmp(*variable, "PMIX_", strlen("PMIX_")) == 0)
				MUST(fwrite(*variable, strlen(*variable) + 1, 1, task) == 1);
		MUST(fclose(task) == 0);
	}
	sem_wait(&all_finalized);
	sleep(1); /* for the last answer to go out */
}
