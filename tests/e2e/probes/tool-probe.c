/*
 * Finds a job's ranks as a debugger does, and prints a line for each.
 *
 *   tool-probe [URI]     with no URI, it looks for a server under TMPDIR
 *
 * With TOOL_GETS set to a key, it also prints the size of that value of each rank.
 * With TOOL_NOTIFIES set it sends an event to the session.
 * With TOOL_ACTS set it then publishes, looks up, logs, and sends the job SIGTERM.
 */
#include <pmix_tool.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void must(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS) {
		printf("FAIL %s: %s\n", what, PMIx_Error_string(status));
		exit(1);
	}
}

static pmix_value_t query(char *key, pmix_info_t *qualifier)
{
	pmix_query_t question = { (char *[]){ key, NULL }, qualifier, qualifier != NULL };
	pmix_info_t *results;
	size_t count;

	must(PMIx_Query_info(&question, 1, &results, &count), key);
	return results[0].value;
}

static void act(const char *nspace)
{
	pmix_info_t name = { "name", .value = { PMIX_STRING, .data.string = "looked up" } };
	pmix_info_t line = { .key = PMIX_LOG_STDOUT };
	pmix_info_t term = { PMIX_JOB_CTRL_SIGNAL, .value = { PMIX_INT, .data.integer = SIGTERM } };
	pmix_pdata_t found = { .key = "name" };
	pmix_info_t *results = NULL;
	size_t count = 0;
	pmix_proc_t job;

	must(PMIx_Publish(&name, 1), "publish");
	must(PMIx_Lookup(&found, 1, NULL, 0), "look up");
	line.value = found.value;
	must(PMIx_Log(&line, 1, NULL, 0), "log");
	PMIX_LOAD_PROCID(&job, nspace, PMIX_RANK_WILDCARD);
	must(PMIx_Job_control(&job, 1, &term, 1, &results, &count), "signal");
}

/* The query's answer shows that the server has read the event. */
static void notify(const pmix_proc_t *self)
{
	must(PMIx_Notify_event(PMIX_EXTERNAL_ERR_BASE - 1, self, PMIX_RANGE_SESSION, NULL, 0, NULL,
			       NULL),
	     "notify");
	query(PMIX_QUERY_NAMESPACES, NULL);
}

static void print_value(const pmix_proc_t *proc, const char *key)
{
	pmix_value_t *value, *host;

	must(PMIx_Get(proc, key, NULL, 0, &value), key);
	must(PMIx_Get(proc, PMIX_HOSTNAME, NULL, 0, &host), PMIX_HOSTNAME);
	printf("value of %u: %zu bytes, on %s\n", proc->rank, value->data.bo.size,
	       host->data.string);
}

int main(int argc, char **argv)
{
	pmix_info_t uri = { PMIX_SERVER_URI, .value = { PMIX_STRING, .data.string = argv[1] } };
	pmix_info_t nspace = { .key = PMIX_NSPACE };
	const pmix_data_array_t *table;
	pmix_proc_t self;

	must(PMIx_tool_init(&self, argc > 1 ? &uri : NULL, argc > 1), "connect");
	nspace.value = query(PMIX_QUERY_NAMESPACES, NULL);
	table = query(PMIX_QUERY_PROC_TABLE, &nspace).data.darray;
	for (size_t i = 0; i < table->size; i++) {
		const pmix_proc_info_t *row = (const pmix_proc_info_t *)table->array + i;

		printf("rank %u: %s %d %s\n", row->proc.rank, row->hostname, row->pid,
		       row->executable_name);
		if (getenv("TOOL_GETS"))
			print_value(&row->proc, getenv("TOOL_GETS"));
	}
	if (getenv("TOOL_NOTIFIES"))
		notify(&self);
	if (getenv("TOOL_ACTS"))
		act(nspace.value.data.string);
	must(PMIx_tool_finalize(), "finalize");
	return 0;
}
