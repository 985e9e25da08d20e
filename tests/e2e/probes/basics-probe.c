/*
 * The plainest use of each service, with nothing that is dconn's own choice, so that
 * contrib/matrix can compare launchers. Needs two ranks or more.
 */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

#define EVENT_CODE (PMIX_EXTERNAL_ERR_BASE - 7)

static atomic_bool has_arrived;

static bool is_last(void)
{
	return self.rank == size - 1;
}

static pmix_info_t text(const char *key, const char *value)
{
	pmix_info_t info = flag(key);

	info.value = (pmix_value_t){ PMIX_STRING, .data.string = (char *)value };
	return info;
}

static void await_arrival(const char *what)
{
	for (int tries = 0; !has_arrived; tries++) {
		if (tries == 500)
			fail(what, "it did not arrive in 5 s");
		usleep(10000);
	}
}

/* The first rank waits for the last, who never comes. */
static void check_timeout(void)
{
	const pmix_info_t limit = { PMIX_TIMEOUT, .value = { PMIX_INT, .data.integer = 1 } };
	const pmix_proc_t pair[] = { proc_of(0), proc_of(size - 1) };

	if (self.rank == 0 && PMIx_Fence(pair, 2, &limit, 1) != PMIX_ERR_TIMEOUT)
		fail("a fence with a limit", "it did not time out");
}

static void check_publish(void)
{
	const pmix_info_t name = text("basics.name", "value");
	pmix_pdata_t found = { .key = "basics.name" };

	if (is_last())
		MUST(PMIx_Publish(&name, 1));
	MUST(fence(&job, 1, false));
	MUST(PMIx_Lookup(&found, 1, NULL, 0));
	if (found.value.type != PMIX_STRING || strcmp(found.value.data.string, "value") != 0)
		fail("lookup", "another value");
}

/* As Open MPI 5.0.7 makes it. Not for comparing launchers. */
static void check_odd_range(void)
{
	const pmix_info_t range = { PMIX_RANGE, .value = { PMIX_DATA_RANGE, .data.range = 200 } };
	pmix_pdata_t found = { .key = "basics.name" };

	check_publish();
	MUST(PMIx_Lookup(&found, 1, &range, 1));
}

static void check_connect(void)
{
	MUST(PMIx_Connect(&job, 1, NULL, 0));
	MUST(PMIx_Disconnect(&job, 1, NULL, 0));
}

static void check_group(void)
{
	const pmix_info_t wish = flag(PMIX_GROUP_ASSIGN_CONTEXT_ID);
	pmix_proc_t *members = allocate(size, sizeof(*members));
	pmix_info_t *results = NULL;
	size_t count = 0, at = 0;

	for (uint32_t rank = 0; rank < size; rank++)
		members[rank] = proc_of(rank);
	MUST(PMIx_Group_construct("basics", members, size, &wish, 1, &results, &count));
	free(members);
	while (at < count && !PMIX_CHECK_KEY(&results[at], PMIX_GROUP_CONTEXT_ID))
		at++;
	if (at == count)
		fail("group", "no context id");
	MUST(PMIx_Group_destruct("basics", NULL, 0));
}

static void on_event(size_t id, pmix_status_t status, const pmix_proc_t *source, pmix_info_t info[],
		     size_t info_count, pmix_info_t results[], size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *context)
{
	has_arrived = true;
	done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static void check_event(void)
{
	pmix_status_t code = EVENT_CODE;

	if (PMIx_Register_event_handler(&code, 1, NULL, 0, on_event, NULL, NULL) < 0)
		fail("event", "no handler");
	MUST(fence(&job, 1, false));
	if (is_last())
		MUST(PMIx_Notify_event(code, &self, PMIX_RANGE_SESSION, NULL, 0, NULL, NULL));
	else
		await_arrival("event");
}

static void check_query(void)
{
	char *keys[] = { PMIX_QUERY_NAMESPACES, NULL };
	pmix_query_t query = { .keys = keys };
	pmix_info_t *results = NULL;
	size_t count = 0;

	MUST(PMIx_Query_info(&query, 1, &results, &count));
	if (!count || results[0].value.type != PMIX_STRING ||
	    !strstr(results[0].value.data.string, self.nspace))
		fail("query", "this namespace is not listed");
}

static void check_log(void)
{
	const pmix_info_t line = text(PMIX_LOG_STDERR, "a logged line\n");

	if (is_last())
		MUST(PMIx_Log(&line, 1, NULL, 0));
}

static void on_signal(int number)
{
	has_arrived = true;
}

static void check_signal(void)
{
	const pmix_info_t order = { PMIX_JOB_CTRL_SIGNAL,
				    .value = { PMIX_INT, .data.integer = SIGUSR1 } };
	const pmix_proc_t last = proc_of(size - 1);
	pmix_info_t *results = NULL;
	size_t count = 0;

	signal(SIGUSR1, on_signal);
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		MUST(PMIx_Job_control(&last, 1, &order, 1, &results, &count));
	if (is_last())
		await_arrival("signal");
}

static void check_spawn(void)
{
	char *argv[] = { "/bin/true", NULL };
	const pmix_app_t app = { .cmd = argv[0], .argv = argv, .maxprocs = 1 };
	pmix_nspace_t children;

	if (self.rank == 0)
		MUST(PMIx_Spawn(NULL, 0, &app, 1, children));
}

const struct check checks[] = {
	{ "publish", check_publish },
	{ "connect", check_connect },
	{ "group", check_group },
	{ "event", check_event },
	{ "query", check_query },
	{ "log", check_log },
	{ "signal", check_signal },
	{ "spawn", check_spawn },
	{ "timeout", check_timeout },
	{ "odd-range", check_odd_range },
	{ 0 },
};
