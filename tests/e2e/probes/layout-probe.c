/* Checks of the job's description. Open MPI ignores a value of the wrong type, so types count. */
#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum scope {
	OF_JOB,
	OF_RANK,
};

static const struct attribute {
	const char *name;
	const char *key;
	pmix_data_type_t type;
	enum scope scope;
} attributes[] = {
	{ "universe", PMIX_UNIV_SIZE, PMIX_UINT32, OF_JOB },
	{ "size", PMIX_JOB_SIZE, PMIX_UINT32, OF_JOB },
	{ "nodes", PMIX_NUM_NODES, PMIX_UINT32, OF_JOB },
	{ "apps", PMIX_JOB_NUM_APPS, PMIX_UINT32, OF_JOB },
	{ "app-size", PMIX_APP_SIZE, PMIX_UINT32, OF_JOB },
	{ "app-leader", PMIX_APPLDR, PMIX_PROC_RANK, OF_JOB },
	{ "local-size", PMIX_LOCAL_SIZE, PMIX_UINT32, OF_JOB },
	{ "local-peers", PMIX_LOCAL_PEERS, PMIX_STRING, OF_JOB },
	{ "local-leader", PMIX_LOCALLDR, PMIX_PROC_RANK, OF_JOB },
	{ "oversubscribed", PMIX_NODE_OVERSUBSCRIBED, PMIX_BOOL, OF_JOB },
	{ "tmpdir", PMIX_TMPDIR, PMIX_STRING, OF_JOB },
	{ "anl-map", PMIX_ANL_MAP, PMIX_STRING, OF_JOB },
	{ "argv", PMIX_APP_ARGV, PMIX_STRING, OF_JOB },
	{ "topology", PMIX_HWLOC_XML_V2, PMIX_STRING, OF_JOB },
	{ "host", PMIX_HOSTNAME, PMIX_STRING, OF_RANK },
	{ "node", PMIX_NODEID, PMIX_UINT32, OF_RANK },
	{ "local-rank", PMIX_LOCAL_RANK, PMIX_UINT16, OF_RANK },
	{ "node-rank", PMIX_NODE_RANK, PMIX_UINT16, OF_RANK },
	{ "app", PMIX_APPNUM, PMIX_UINT32, OF_RANK },
	{ "app-rank", PMIX_APP_RANK, PMIX_PROC_RANK, OF_RANK },
	{ "cpuset", PMIX_CPUSET, PMIX_STRING, OF_RANK },
	{ "locality", PMIX_LOCALITY_STRING, PMIX_STRING, OF_RANK },
	{ "package-rank", PMIX_PACKAGE_RANK, PMIX_UINT16, OF_RANK },
};

static const struct attribute *find_attribute(const char *name)
{
	for (size_t i = 0; i < sizeof(attributes) / sizeof(*attributes); i++)
		if (strcmp(name, attributes[i].name) == 0)
			return &attributes[i];
	fail(name, "no such attribute");
}

static void print_attribute(const struct attribute *attribute, pmix_rank_t rank)
{
	pmix_proc_t proc = attribute->scope == OF_JOB ? job : proc_of(rank);
	/*
	 * Unless told otherwise, libpmix 4.2 seeks a remote rank's node id in a list
	 * that omits it.
	 */
	bool from_job = strcmp(attribute->key, PMIX_NODEID) == 0 && rank != self.rank;
	pmix_info_t realm = flag(PMIX_JOB_INFO);
	pmix_value_t *value;

	must(PMIx_Get(&proc, attribute->key, &realm, from_job, &value), attribute->name);
	if (value->type != attribute->type)
		fail(attribute->name, PMIx_Data_type_string(value->type));
	if (value->type == PMIX_STRING)
		printf(" %s", value->data.string);
	else if (value->type == PMIX_BOOL)
		printf(" %s", value->data.flag ? "yes" : "no");
	else
		printf(" %u", value->type == PMIX_UINT16 ? value->data.uint16 : value->data.uint32);
	PMIX_VALUE_RELEASE(value);
}

static void print_rank(pmix_rank_t rank)
{
	printf("rank %u:", rank);
	for (int i = 0; arg(i); i++)
		print_attribute(find_attribute(arg(i)), rank);
	putchar('\n');
}

/* self ATTRIBUTE...: each rank prints its own line. */
static void show_self(void)
{
	print_rank(self.rank);
}

/* all ATTRIBUTE...: each rank prints every rank's line. */
static void show_all(void)
{
	for (uint32_t rank = 0; rank < size; rank++)
		print_rank(rank);
}

static void print_peers(const char *host)
{
	pmix_proc_t *peers;
	size_t count;

	MUST(PMIx_Resolve_peers(host, self.nspace, &peers, &count));
	for (size_t i = 0; i < count; i++)
		printf("rank %u: %s\n", peers[i].rank, host);
	PMIX_PROC_FREE(peers, count);
}

/* The lines of "all host", from the node and process maps. It needs no other rank to run. */
static void show_maps(void)
{
	char *hosts, *rest;

	MUST(PMIx_Resolve_nodes(self.nspace, &hosts));
	for (char *host = strtok_r(hosts, ",", &rest); host; host = strtok_r(NULL, ",", &rest))
		print_peers(host);
	free(hosts);
	leave();
}

const struct check checks[] = {
	{ "self", show_self },
	{ "all", show_all },
	{ "maps", show_maps },
	{ 0 },
};
