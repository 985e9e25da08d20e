/*
 * What a rank pays for the size of its job, and what it knows of remote ranks. Only one node's
 * ranks need run it. The job has one application, and equal blocks of ranks on hosts node0,
 * node1...
 *
 *   scale-probe cost         the node's first rank prints its CPU time and private memory
 *   scale-probe attributes   the same, and then every rank checks some ranks from all over the job
 *
 * A client of libpmix 4.2 seeks a remote rank's node id in a list of nodes that may omit it. With
 * "attributes job-info", that one is asked for with PMIX_JOB_INFO, which looks among the rank's
 * keys. A client of PMIx 5 may have to ask its server for a remote rank's other numbers.
 */
#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "smaps.h"

/* The ranks that are checked cut the job into this many parts. */
#define PARTS 13

static uint32_t local_size(void)
{
	pmix_value_t *value;
	uint32_t count;

	MUST(PMIx_Get(&job, PMIX_LOCAL_SIZE, NULL, 0, &value));
	count = value->data.uint32;
	PMIX_VALUE_RELEASE(value);
	if (!count || size % count)
		fail(PMIX_LOCAL_SIZE, "does not divide the job");
	return count;
}

static void fence_node(uint32_t each)
{
	pmix_proc_t *const procs = allocate(each, sizeof(*procs));

	for (uint32_t i = 0; i < each; i++)
		procs[i] = proc_of(self.rank / each * each + i);
	MUST(fence(procs, each, false));
	free(procs);
}

static double cpu_ms(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

/* A shared page counts as private while one process maps it, so all of the node's ranks wait. */
static void report_cost(void)
{
	const double init_ms = cpu_ms();
	const uint32_t each = local_size();

	fence_node(each);
	if (self.rank % each == 0)
		printf("rank_cpu_ms=%.1f rank_private_kib=%lu\n", init_ms,
		       smaps_kib("Private_Clean:") + smaps_kib("Private_Dirty:"));
	fence_node(each);
}

static void cost(void)
{
	report_cost();
	leave();
}

static const struct attribute {
	const char *key;
	pmix_data_type_t type;
	enum meaning {
		HOST,
		NODE,
		PLACE_ON_NODE,
		APPLICATION,
		RANK
	} meaning;
	bool may_be_asked_for; /* so that PMIX_OPTIONAL need not find it */
} rank_attributes[] = {
	{ PMIX_HOSTNAME, PMIX_STRING, HOST, false },
	{ PMIX_NODEID, PMIX_UINT32, NODE, false },
	{ PMIX_LOCAL_RANK, PMIX_UINT16, PLACE_ON_NODE, false },
	{ PMIX_NODE_RANK, PMIX_UINT16, PLACE_ON_NODE, true },
	{ PMIX_APPNUM, PMIX_UINT32, APPLICATION, false },
	{ PMIX_APP_RANK, PMIX_PROC_RANK, RANK, true },
	{ PMIX_GLOBAL_RANK, PMIX_PROC_RANK, RANK, true },
};

struct answer {
	char text[64];
};

static struct answer right_answer(enum meaning meaning, pmix_rank_t rank, uint32_t each)
{
	const uint32_t numbers[] = { [HOST] = rank / each,
				     [NODE] = rank / each,
				     [PLACE_ON_NODE] = rank % each,
				     [APPLICATION] = 0,
				     [RANK] = rank };
	struct answer answer;

	snprintf(answer.text, sizeof(answer.text), "%s%u", meaning == HOST ? "node" : "",
		 numbers[meaning]);
	return answer;
}

/* The value as text, or else the name of the error or of the wrong type. */
static struct answer ask(const struct attribute *attribute, pmix_rank_t rank, bool is_optional)
{
	const pmix_proc_t proc = proc_of(rank);
	const bool from_job =
		attribute->meaning == NODE && arg(0) && strcmp(arg(0), "job-info") == 0;
	const pmix_info_t info[] = { flag(is_optional ? PMIX_OPTIONAL : PMIX_JOB_INFO),
				     flag(PMIX_JOB_INFO) };
	pmix_value_t *value;
	const pmix_status_t status =
		PMIx_Get(&proc, attribute->key, info, (size_t)is_optional + from_job, &value);
	struct answer answer;

	if (status != PMIX_SUCCESS) {
		snprintf(answer.text, sizeof(answer.text), "%s", PMIx_Error_string(status));
		return answer;
	}
	if (value->type != attribute->type)
		snprintf(answer.text, sizeof(answer.text), "%s",
			 PMIx_Data_type_string(value->type));
	else if (value->type == PMIX_STRING)
		snprintf(answer.text, sizeof(answer.text), "%s", value->data.string);
	else
		snprintf(answer.text, sizeof(answer.text), "%u",
			 value->type == PMIX_UINT16 ? value->data.uint16 : value->data.uint32);
	PMIX_VALUE_RELEASE(value);
	return answer;
}

static bool is_pmix5_or_later(void)
{
	const char *const version = PMIx_Get_version();

	return strtol(version + strcspn(version, "0123456789"), NULL, 10) >= 5;
}

static bool verify(const struct attribute *attribute, pmix_rank_t rank, uint32_t each,
		   bool is_optional)
{
	const struct answer got = ask(attribute, rank, is_optional);
	const struct answer wanted = right_answer(attribute->meaning, rank, each);

	if (strcmp(got.text, wanted.text) == 0 ||
	    (is_optional && attribute->may_be_asked_for && is_pmix5_or_later() &&
	     strcmp(got.text, PMIx_Error_string(PMIX_ERR_NOT_FOUND)) == 0))
		return true;
	printf("FAIL rank %u: %s of rank %u%s: %s, and not %s\n", self.rank, attribute->key, rank,
	       is_optional ? ", with PMIX_OPTIONAL" : "", got.text, wanted.text);
	return false;
}

/* Rank 0, then from the second node's first rank to the job's last. It stops at a wrong one. */
static bool verify_spread(const struct attribute *attribute, uint32_t each, bool is_optional)
{
	const uint32_t first = size > each ? each : 0;
	bool holds = verify(attribute, 0, each, is_optional);

	for (uint64_t part = 0; part <= PARTS && holds; part++)
		holds = verify(attribute, first + (pmix_rank_t)((size - 1 - first) * part / PARTS),
			       each, is_optional);
	return holds;
}

static unsigned count_wrong_attributes(uint32_t each, bool is_optional)
{
	unsigned count = 0;

	for (size_t i = 0; i < sizeof(rank_attributes) / sizeof(*rank_attributes); i++)
		count += !verify_spread(&rank_attributes[i], each, is_optional);
	return count;
}

/* The optional gets come first, or they would find what the others had fetched. */
static void attributes(void)
{
	unsigned wrong;

	report_cost();
	wrong = count_wrong_attributes(local_size(), true);
	wrong += count_wrong_attributes(local_size(), false);
	if (wrong)
		exit(1);
	leave();
}

const struct check checks[] = {
	{ "cost", cost },
	{ "attributes", attributes },
	{ 0 },
};
