#include "cmd/bench/common/world.h"

#include <errno.h>
#include <pmix.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define CONNECTS_PER_TIMEOUT 4

struct world world;

static pmix_proc_t self;
static char exchange_key[sizeof("dconn.4294967295")];

static pmix_proc_t proc_of(pmix_rank_t rank)
{
	pmix_proc_t proc = self;

	proc.rank = rank;
	return proc;
}

static void check_pmix(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		world_fail("cannot %s by PMIx: %s", what, PMIx_Error_string(status));
}

/* NULL unless the key has a value of this type. */
static pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
	const pmix_proc_t proc = proc_of(rank);
	pmix_value_t *value = NULL;

	if (PMIx_Get(&proc, key, NULL, 0, &value) != PMIX_SUCCESS)
		return NULL;
	if (value->type == type)
		return value;
	PMIX_VALUE_RELEASE(value);
	return NULL;
}

static char *get_text(pmix_rank_t rank, const char *key)
{
	pmix_value_t *value = get(rank, key, PMIX_STRING);
	char *text = must(strdup(value && value->data.string ? value->data.string : "unknown"));

	if (value)
		PMIX_VALUE_RELEASE(value);
	return text;
}

static void read_job(void)
{
	pmix_value_t *size = get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32);
	char *launcher = get_text(PMIX_RANK_WILDCARD, PMIX_RM_NAME);

	if (!size)
		world_fail("the launcher does not tell the size of the job");
	world.rank = self.rank;
	world.size = size->data.uint32;
	world.simulated = strcmp(launcher, "dconn") == 0;
	PMIX_VALUE_RELEASE(size);
	free(launcher);
}

bool world_join(struct dconn_error *error)
{
	pmix_status_t status;

	/* Without this variable, libpmix would make up a job of one rank. */
	if (!getenv("PMIX_NAMESPACE"))
		return error_set(error, "a benchmark needs a launcher: put \"dconn run -N 2\" or "
					"\"srun --mpi=pmix_dconn -N 2\" before it");
	status = PMIx_Init(&self, NULL, 0);
	if (status != PMIX_SUCCESS)
		return error_set(error, "cannot reach the launcher's PMIx server: %s",
				 PMIx_Error_string(status));
	read_job();
	return true;
}

void world_leave(void)
{
	PMIx_Finalize(NULL, 0);
}

void world_fence(void)
{
	check_pmix(PMIx_Fence(NULL, 0, NULL, 0), "wait for the other ranks");
}

/* Each has a new key, since libpmix would answer for an old one from its cache. */
void world_exchange(struct writer *own)
{
	static uint32_t count;
	const pmix_info_t collect = { PMIX_COLLECT_DATA,
				      .value = { PMIX_BOOL, .data.flag = true } };
	const struct bytes bytes = writer_bytes(own);
	pmix_value_t value = { PMIX_BYTE_OBJECT,
			       .data.bo = { must((char *)bytes.data), bytes.size } };

	text_format(exchange_key, sizeof(exchange_key), "dconn.%u", count++);
	if (bytes.size) {
		check_pmix(PMIx_Put(PMIX_GLOBAL, exchange_key, &value), "publish");
		check_pmix(PMIx_Commit(), "publish");
	}
	check_pmix(PMIx_Fence(NULL, 0, &collect, 1), "exchange data");
	writer_free(own);
}

void world_part_of(uint32_t rank, struct writer *part)
{
	pmix_value_t *value = get(rank, exchange_key, PMIX_BYTE_OBJECT);

	if (!value)
		world_fail("rank %u does not run the same command", rank);
	write_raw(part, value->data.bo.bytes, value->data.bo.size);
	PMIX_VALUE_RELEASE(value);
}

void world_share(void *data, size_t size)
{
	struct writer shared = { 0 };

	if (world.rank == 0)
		write_raw(&shared, data, size);
	world_exchange(&shared);
	world_part_of(0, &shared);
	if (writer_bytes(&shared).size != size)
		world_fail("rank 0 does not run the same benchmark");
	memcpy(data, writer_bytes(&shared).data, size);
	writer_free(&shared);
}

bool world_leads_node(uint32_t rank)
{
	pmix_value_t *value = get(rank, PMIX_LOCAL_RANK, PMIX_UINT16);
	const bool leads = !value || value->data.uint16 == 0;

	if (value)
		PMIX_VALUE_RELEASE(value);
	return leads;
}

char *world_host_of(uint32_t rank)
{
	return get_text(rank, PMIX_HOSTNAME);
}

void world_fail(const char *format, ...)
{
	static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
	struct dconn_error why;
	va_list arguments;

	pthread_mutex_lock(&first);
	va_start(arguments, format);
	vsnprintf(why.text, sizeof(why.text), format, arguments);
	va_end(arguments);
	if (PMIx_Abort(EXIT_FAILURE, why.text, NULL, 0) != PMIX_SUCCESS)
		say("%s", why.text);
	_exit(EXIT_FAILURE);
}

void world_check(dconn_status status, const char *what)
{
	if (status != DCONN_OK)
		world_fail("cannot %s: %s", what, dconn_status_text(status));
}

unsigned world_timeout_ms(void)
{
	return CONNECTS_PER_TIMEOUT * world.settings.connect_timeout * 1000;
}

void world_await(sem_t *posted, unsigned due_ms, const char *what)
{
	const unsigned seconds = (due_ms + world_timeout_ms()) / 1000;
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += seconds;
	while (sem_timedwait(posted, &deadline) != 0)
		if (errno != EINTR)
			world_fail("no %s within %u s", what, seconds);
}
