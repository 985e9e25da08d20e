/* Checks of names, events, queries, logs and job control. Most need 4 ranks on 2 nodes or more. */
#include <pmix_tool.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

#define INFOS(...) \
	(pmix_info_t[]){ __VA_ARGS__ }, sizeof((pmix_info_t[]){ __VA_ARGS__ }) / sizeof(pmix_info_t)
#define EXPECT(wanted, call) expect(wanted, call, #call)
#define CODE (PMIX_EXTERNAL_ERR_BASE - 7)

static void expect(pmix_status_t wanted, pmix_status_t status, const char *what)
{
	if (status != wanted)
		fail(what, PMIx_Error_string(status));
}

static void require(bool condition, const char *what)
{
	if (!condition)
		fail(what, "not so");
}

static pmix_info_t info_of(const char *key, pmix_value_t value)
{
	pmix_info_t info = flag(key);

	info.value = value;
	return info;
}

static pmix_info_t text(const char *key, const char *value)
{
	return info_of(key, (pmix_value_t){ PMIX_STRING, .data.string = (char *)value });
}

static pmix_info_t number(const char *key, int value)
{
	return info_of(key, (pmix_value_t){ PMIX_INT, .data.integer = value });
}

static pmix_info_t range(pmix_data_range_t value)
{
	return info_of(PMIX_RANGE, (pmix_value_t){ PMIX_DATA_RANGE, .data.range = value });
}

static pmix_info_t lasting(pmix_persistence_t value)
{
	return info_of(PMIX_PERSISTENCE, (pmix_value_t){ PMIX_PERSIST, .data.persist = value });
}

static pmix_info_t required(pmix_info_t info)
{
	info.flags |= PMIX_INFO_REQD;
	return info;
}

static void meet(void)
{
	MUST(fence(&job, 1, false));
}

static bool is_last(void)
{
	return self.rank == size - 1;
}

static void await_count(atomic_int *count, int wanted, const char *what)
{
	for (int tries = 0; *count < wanted; tries++) {
		require(tries < 20000, what);
		usleep(1000);
	}
}

/* Names. The value of each is its key. */

static pmix_status_t look_up(const char *key, const pmix_info_t *info, size_t count)
{
	pmix_pdata_t found = { 0 };
	pmix_status_t status;

	PMIX_LOAD_KEY(found.key, key);
	status = PMIx_Lookup(&found, 1, info, count);
	if (status == PMIX_SUCCESS)
		require(found.value.type == PMIX_STRING && !strcmp(found.value.data.string, key) &&
				!strcmp(found.proc.nspace, self.nspace) && found.proc.rank == 0,
			"the value and the publisher");
	return status;
}

static void expect_found(const char *key, bool found)
{
	expect(found ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND, look_up(key, NULL, 0), key);
}

/* Ranks 0 and 1 share a node. */
static void names(void)
{
	if (self.rank == 0) {
		MUST(PMIx_Publish(INFOS(text("all", "all"), flag("pmix.unheard.of"))));
		MUST(PMIx_Publish(INFOS(text("node", "node"), range(PMIX_RANGE_LOCAL))));
		MUST(PMIx_Publish(INFOS(text("own", "own"), range(PMIX_RANGE_PROC_LOCAL))));
		MUST(PMIx_Publish(INFOS(text("once", "once"), lasting(PMIX_PERSIST_FIRST_READ))));
	}
	meet();
	expect_found("all", true);
	expect_found("node", self.rank < 2);
	expect_found("own", self.rank == 0);
	expect_found("none", false);
	EXPECT(PMIX_ERR_DUPLICATE_KEY, PMIx_Publish(INFOS(text("all", "again"))));
	if (is_last()) {
		expect_found("once", true);
		expect_found("once", false);
		EXPECT(PMIX_ERR_NOT_FOUND, PMIx_Unpublish((char *[]){ "all", NULL }, NULL, 0));
	}
	meet();
	if (self.rank == 0)
		MUST(PMIx_Unpublish((char *[]){ "all", NULL }, NULL, 0));
	meet();
	expect_found("all", false);
}

static void waiting(void)
{
	if (self.rank == 0) {
		const double start = now_us();

		EXPECT(PMIX_ERR_TIMEOUT,
		       look_up("late", INFOS(flag(PMIX_WAIT), number(PMIX_TIMEOUT, 1))));
		require(now_us() - start > 9e5, "it waited for its limit");
		MUST(PMIx_Publish(INFOS(text("late", "late"))));
	}
	MUST(look_up("late", INFOS(number(PMIX_WAIT, 0))));
}

static void persistence(void)
{
	if (self.rank == 0) {
		MUST(PMIx_Publish(INFOS(text("step", "step"))));
		MUST(PMIx_Publish(INFOS(text("proc", "proc"), lasting(PMIX_PERSIST_PROC))));
	}
	meet();
	expect_found("proc", true);
	meet();
	for (int tries = 0; self.rank && look_up("proc", NULL, 0) == PMIX_SUCCESS; tries++) {
		require(tries < 2000, "a name ends with its process");
		usleep(10000);
	}
	expect_found("step", true);
	leave();
}

static void too_much(void)
{
	const size_t bytes = 33 << 20;
	const pmix_value_t half = { PMIX_BYTE_OBJECT, .data.bo = { allocate(bytes, 1), bytes } };

	MUST(PMIx_Publish(INFOS(info_of("first", half))));
	EXPECT(PMIX_ERR_OUT_OF_RESOURCE, PMIx_Publish(INFOS(info_of("second", half))));
	MUST(PMIx_Publish(INFOS(text("small", "small"))));
	free(half.data.bo.bytes);
}

/* Events. Each bears the bit by which its arrival is noted. */

enum {
	TO_NODE = 1,
	TO_LAST = 2,
	TO_STEP = 4,
	TO_SESSION = 8,
};

static atomic_int heard;

static void on_event(size_t id, pmix_status_t status, const pmix_proc_t *source, pmix_info_t info[],
		     size_t info_count, pmix_info_t results[], size_t result_count,
		     pmix_event_notification_cbfunc_fn_t done, void *context)
{
	require(source->rank == 0, "the event's source");
	for (size_t i = 0; i < info_count; i++)
		if (PMIX_CHECK_KEY(&info[i], "bit"))
			heard += info[i].value.data.integer;
	done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

static void notify(pmix_data_range_t to, const pmix_info_t *info, size_t count)
{
	MUST(PMIx_Notify_event(CODE, &self, to, info, count, NULL, NULL));
}

/* With no code it is a default handler. Returns its id. */
static size_t add_handler(pmix_status_t *code, pmix_notification_fn_t handler)
{
	const pmix_status_t id =
		PMIx_Register_event_handler(code, !!code, NULL, 0, handler, NULL, NULL);

	require(id >= 0, "a handler is registered");
	return (size_t)id;
}

/* The check's argument may be "default", or "both". */
static void listen_for_events(void)
{
	const char *kind = arg(0) ? arg(0) : "";

	if (strcmp(kind, "default") != 0)
		add_handler(&(pmix_status_t){ CODE }, on_event);
	if (strcmp(kind, "default") == 0 || strcmp(kind, "both") == 0)
		add_handler(NULL, on_event);
}

/* They keep their order, so when the last has come, all have. A repeat would spoil the sum. */
static void events(void)
{
	pmix_proc_t last = proc_of(size - 1);
	const pmix_value_t target = { PMIX_PROC, .data.proc = &last };

	listen_for_events();
	meet();
	if (self.rank == 0) {
		notify(PMIX_RANGE_LOCAL, INFOS(number("bit", TO_NODE)));
		notify(PMIX_RANGE_CUSTOM,
		       INFOS(number("bit", TO_LAST), info_of(PMIX_EVENT_CUSTOM_RANGE, target)));
		notify(PMIX_RANGE_NAMESPACE, INFOS(number("bit", TO_STEP)));
		notify(PMIX_RANGE_SESSION, INFOS(number("bit", TO_SESSION)));
	} else {
		await_count(&heard, TO_STEP + TO_SESSION, "the events arrive");
	}
	meet();
	require(self.rank == 0 || heard == TO_STEP + TO_SESSION + (self.rank == 1 ? TO_NODE : 0) +
						   (is_last() ? TO_LAST : 0),
		"each event came once, and only within its range");
}

static void notify_as(pmix_status_t code, const pmix_info_t *info, size_t count)
{
	if (self.rank == 0)
		MUST(PMIx_Notify_event(code, &self, PMIX_RANGE_NAMESPACE, info, count, NULL, NULL));
}

/* What the sender hears of its own events is up to its libpmix. */
static void await_events(int sum, const char *what)
{
	if (self.rank)
		await_count(&heard, sum, what);
}

/* A default handler gets the cached events, but none that came before, or is not meant for it. */
static void late_default(void)
{
	add_handler(&(pmix_status_t){ CODE }, on_event);
	meet();
	notify_as(CODE - 1, INFOS(number("bit", 1)));
	notify_as(CODE - 2, INFOS(number("bit", 100), flag(PMIX_EVENT_NON_DEFAULT)));
	notify_as(CODE, INFOS(number("bit", 2)));
	await_events(2, "the event for the first handler arrives");
	add_handler(NULL, on_event);
	await_events(3, "the cached event arrives");
	meet();
	notify_as(CODE - 2, INFOS(number("bit", 100), flag(PMIX_EVENT_NON_DEFAULT)));
	notify_as(CODE - 3, INFOS(number("bit", 4)));
	await_events(7, "a new event arrives");
	meet();
	require(self.rank == 0 || heard == 7, "each event came once");
}

/* Queries. */

static pmix_status_t query(const char *key, pmix_info_t *qualifiers, size_t count,
			   pmix_value_t *answer)
{
	pmix_query_t question = { (char *[]){ (char *)key, NULL }, qualifiers, count };
	pmix_info_t *results = NULL;
	size_t result_count = 0;
	pmix_status_t status = PMIx_Query_info(&question, 1, &results, &result_count);

	if (status == PMIX_SUCCESS) {
		require(result_count == 1 && PMIX_CHECK_KEY(&results[0], key), key);
		*answer = results[0].value;
	}
	return status;
}

static pmix_value_t answer_to(const char *key, pmix_info_t *qualifiers, size_t count)
{
	pmix_value_t answer;
	pmix_status_t status = query(key, qualifiers, count, &answer);

	if (status != PMIX_SUCCESS)
		fail(key, PMIx_Error_string(status));
	return answer;
}

static void check_table(void)
{
	const pmix_proc_info_t *rows;
	pmix_value_t table;

	table = answer_to(PMIX_QUERY_PROC_TABLE, INFOS(text(PMIX_NSPACE, self.nspace)));
	require(table.data.darray->type == PMIX_PROC_INFO && table.data.darray->size == size,
		"a row for each rank");
	rows = table.data.darray->array;
	for (uint32_t rank = 0; rank < size; rank++)
		require(rows[rank].proc.rank == rank && rows[rank].pid > 0 &&
				rows[rank].state == PMIX_PROC_STATE_RUNNING &&
				strstr(rows[rank].executable_name, "services-probe"),
			"each row");
	require(rows[self.rank].pid == getpid(), "our own row");
	require(strcmp(rows[0].hostname, rows[size - 1].hostname) != 0, "the hosts");
	table = answer_to(PMIX_QUERY_LOCAL_PROC_TABLE, NULL, 0);
	require(table.data.darray->size == 2, "a row for each local rank");
}

static void queries(void)
{
	pmix_value_t answer, *local;

	meet();
	check_table();
	MUST(PMIx_Get(&job, PMIX_LOCAL_PROCS, NULL, 0, &local));
	require(local->data.darray->size == 2, "the local processes");
	answer = answer_to(PMIX_QUERY_NAMESPACES, NULL, 0);
	require(strcmp(answer.data.string, self.nspace) == 0, "the namespaces");
	answer = answer_to(PMIX_SERVER_URI, INFOS(flag(PMIX_QUERY_REFRESH_CACHE)));
	require(strstr(answer.data.string, ";tcp"), "the server's address");
	answer = answer_to(PMIX_QUERY_NAMESPACE_INFO, NULL, 0);
	require(answer.data.darray->size == 1, "the details of one namespace");
	EXPECT(PMIX_ERR_NOT_FOUND,
	       query(PMIX_QUERY_NAMESPACE_INFO,
		     INFOS(text(PMIX_NSPACE, "none"), flag(PMIX_QUERY_REFRESH_CACHE)), &answer));
	answer = answer_to(PMIX_JOB_SIZE, INFOS(text(PMIX_NSPACE, self.nspace)));
	require(answer.data.uint32 == size, "the step's size");
	answer = answer_to(PMIX_QUERY_SPAWN_SUPPORT, NULL, 0);
	require(strstr(answer.data.string, PMIX_WDIR ",") &&
			!strstr(answer.data.string, PMIX_COSPAWN_APP),
		"what a spawn heeds");
	answer = answer_to(PMIX_QUERY_DEBUG_SUPPORT, NULL, 0);
	require(answer.type == PMIX_STRING && !answer.data.string[0], "no help for a debugger");
	answer = answer_to(PMIX_QUERY_NUM_PSETS, NULL, 0);
	require(answer.type == PMIX_SIZE && answer.data.size == 0, "the number of sets");
	EXPECT(PMIX_ERR_NOT_FOUND,
	       query(PMIX_QUERY_PSET_MEMBERSHIP, INFOS(text(PMIX_PSET_NAME, "app://0")), &answer));
	EXPECT(PMIX_ERR_NOT_FOUND,
	       query(PMIX_QUERY_PROC_TABLE, INFOS(text(PMIX_NSPACE, "none")), &answer));
}

static void logs(void)
{
	char long_lines[7000];

	if (!is_last())
		return;
	snprintf(long_lines, sizeof(long_lines), "%02000d\n%04001d", 1, 2);
	MUST(PMIx_Log(INFOS(text(PMIX_LOG_STDOUT, long_lines)), NULL, 0));
	MUST(PMIx_Log(INFOS(text(PMIX_LOG_STDOUT, "100%s plain\n")), NULL, 0));
	MUST(PMIx_Log(INFOS(text(PMIX_LOG_STDERR, "a\033[2Jb\r\302\233c\ndconn: forged")), NULL,
		      0));
}

/* Job control. */

static atomic_int signals_seen;

static void on_signal(int number)
{
	signals_seen += number;
}

static pmix_status_t control(const pmix_proc_t *target, const pmix_info_t *info, size_t count)
{
	pmix_info_t *results = NULL;
	size_t result_count = 0;

	return PMIx_Job_control(target, target != NULL, info, count, &results, &result_count);
}

static void signals(void)
{
	const pmix_proc_t last = proc_of(size - 1), absent = proc_of(size);
	const pmix_value_t narrow = { PMIX_UINT8, .data.uint8 = SIGUSR1 };

	signal(SIGUSR1, on_signal);
	signal(SIGTERM, on_signal);
	meet();
	if (self.rank == 0) {
		EXPECT(PMIX_ERR_NOT_FOUND, control(&absent, INFOS(flag(PMIX_JOB_CTRL_KILL))));
		EXPECT(PMIX_ERR_BAD_PARAM, control(&job, INFOS(number(PMIX_JOB_CTRL_SIGNAL, 999))));
		MUST(control(&last, INFOS(info_of(PMIX_JOB_CTRL_SIGNAL, narrow))));
		MUST(control(NULL, INFOS(flag(PMIX_JOB_CTRL_TERMINATE))));
	}
	await_count(&signals_seen, SIGTERM + (is_last() ? SIGUSR1 : 0), "the signals arrive");
	meet();
	require(is_last() || signals_seen == SIGTERM, "only the target is signalled");
}

static void litter(const char *path, const pmix_proc_t *target)
{
	FILE *file = fopen(path, "w");

	require(file && fclose(file) == 0, "the file is made");
	MUST(control(target, INFOS(text(PMIX_REGISTER_CLEANUP, path))));
}

/* cleanup PATH: makes the file, to be removed when this rank ends. */
static void cleanup(void)
{
	litter(arg(0), &self);
}

/* step-cleanup PREFIX: makes files for the step. So many take a while to remove. */
static void step_cleanup(void)
{
	char path[4096];

	for (int i = 0; i < 100; i++) {
		snprintf(path, sizeof(path), "%s.%u.%d", arg(0), self.rank, i);
		litter(path, i % 2 ? &job : NULL);
	}
}

/* Across steps. The parent is one rank, and spawns applications of one rank and of two. */

static void check_sets(void)
{
	const pmix_proc_t *members;
	pmix_value_t answer;

	require(answer_to(PMIX_QUERY_NUM_PSETS, NULL, 0).data.size == 2, "the number of sets");
	answer = answer_to(PMIX_QUERY_PSET_NAMES, NULL, 0);
	require(strcmp(answer.data.string, "app://0,app://1") == 0, "the names of the sets");
	answer = answer_to(PMIX_QUERY_PSET_MEMBERSHIP, INFOS(text(PMIX_PSET_NAME, "app://1")));
	members = answer.data.darray->array;
	require(answer.data.darray->size == 2 && members[0].rank == 1 && members[1].rank == 2,
		"the members");
}

static pmix_status_t find_kin(const char *key, bool wait)
{
	pmix_pdata_t found = { 0 };
	const pmix_info_t waiting = flag(PMIX_WAIT);

	PMIX_LOAD_KEY(found.key, key);
	return PMIx_Lookup(&found, 1, &waiting, wait);
}

static void child(void)
{
	signal(SIGUSR1, on_signal);
	listen_for_events();
	check_sets();
	MUST(find_kin("shared", false));
	EXPECT(PMIX_ERR_NOT_FOUND, find_kin("private", false));
	meet();
	if (self.rank == 0)
		MUST(PMIx_Publish(INFOS(text("ready", ""))));
	await_count(&heard, TO_SESSION, "the parent's event arrives");
	await_count(&signals_seen, SIGUSR1, "the parent's signal arrives");
	require(heard == TO_SESSION, "the parent's step keeps its own event");
}

static pmix_value_t locate(const char *key, const char *nspace, const char *host)
{
	return answer_to(key, INFOS(text(PMIX_NSPACE, nspace), text(PMIX_HOSTNAME, host),
				    flag(PMIX_QUERY_REFRESH_CACHE)));
}

/* Against the children's table. The keys are those for which libpmix 4.2 has no names. */
static void check_whereabouts(const pmix_proc_info_t rows[3])
{
	const char *nspace = rows[0].proc.nspace, *host = rows[0].hostname;
	const char *own_host = locate("pmix.qry.node", self.nspace, "").data.string;
	const pmix_data_array_t *peers = locate("pmix.qry.peers", nspace, host).data.darray;
	const char *all = locate("pmix.qry.node", "", "").data.string;
	pmix_proc_t *procs = peers->array;
	size_t count = 0;

	for (int rank = 0; rank < 3; rank++) {
		count += strcmp(rows[rank].hostname, host) == 0;
		require(strstr(all, rows[rank].hostname), "each host of the family");
	}
	require(strstr(all, own_host) == all && !strstr(all + 1, own_host), "a host is named once");
	require(peers->size == count && PMIX_CHECK_PROCID(&procs[0], &rows[0].proc), "the peers");
	require(locate("pmix.qry.peers", "", host).data.darray->size ==
			count + (strcmp(host, own_host) == 0),
		"the peers of every step");
#ifdef PMIX_QUERY_RESOLVE_PEERS
	MUST(PMIx_Resolve_peers(host, nspace, &procs, &count));
	require(count == peers->size && PMIX_CHECK_PROCID(&procs[0], &rows[0].proc),
		"another step's peers are resolved");
#endif
}

static void parent(void)
{
	char *argv[] = { "services-probe", "child", NULL };
	pmix_app_t apps[] = { { argv[0], argv, .maxprocs = 1 }, { argv[0], argv, .maxprocs = 2 } };
	pmix_proc_t children = { .rank = PMIX_RANK_WILDCARD };
	pmix_value_t answer;

	MUST(PMIx_Publish(INFOS(text("shared", ""))));
	MUST(PMIx_Publish(INFOS(text("private", ""), range(PMIX_RANGE_NAMESPACE))));
	MUST(PMIx_Spawn(NULL, 0, apps, 2, children.nspace));
	MUST(find_kin("ready", true));
	answer = answer_to(PMIX_QUERY_NAMESPACES, NULL, 0);
	require(strchr(answer.data.string, ',') && strstr(answer.data.string, children.nspace),
		"both namespaces");
	answer = answer_to(PMIX_QUERY_PROC_TABLE, INFOS(text(PMIX_NSPACE, children.nspace)));
	require(answer.data.darray->size == 3, "the children's table");
	check_whereabouts(answer.data.darray->array);
	answer = answer_to(PMIX_QUERY_NAMESPACE_INFO, INFOS(text(PMIX_NSPACE, children.nspace)));
	require(answer.data.darray->size == 1, "the details of the children alone");
	notify(PMIX_RANGE_NAMESPACE, INFOS(number("bit", TO_STEP)));
	notify(PMIX_RANGE_SESSION, INFOS(number("bit", TO_SESSION)));
	MUST(control(&children, INFOS(number(PMIX_JOB_CTRL_SIGNAL, SIGUSR1))));
	for (int tries = 0; find_kin("ready", false) == PMIX_SUCCESS; tries++) {
		require(tries < 2000, "a name ends with its step");
		usleep(10000);
	}
}

/* What is lacking. */

#define REFUSED(call) EXPECT(PMIX_ERR_NOT_SUPPORTED, call)

static void refuse_directives(void)
{
	const pmix_info_t odd = required(flag("pmix.unheard.of"));
	const pmix_proc_t far = proc_of((self.rank + size / 2) % size);
	pmix_value_t answer, *value;

	REFUSED(PMIx_Publish(INFOS(text("key", "value"), odd)));
	REFUSED(PMIx_Publish(INFOS(text("key", "value"), required(range(PMIX_RANGE_GLOBAL)))));
	REFUSED(look_up("key", INFOS(odd)));
	REFUSED(PMIx_Unpublish(NULL, INFOS(odd)));
	REFUSED(query(PMIX_QUERY_NAMESPACES, INFOS(odd), &answer));
	REFUSED(PMIx_Log(INFOS(text(PMIX_LOG_STDOUT, "FAIL: logged")), INFOS(odd)));
	REFUSED(control(&self, INFOS(flag(PMIX_JOB_CTRL_KILL), odd)));
	REFUSED(PMIx_Fence(&job, 1, INFOS(odd)));
	require(PMIx_Get(&far, "key", INFOS(odd), &value) != PMIX_SUCCESS, "a get is refused");
	MUST(PMIx_Fence(&job, 1, INFOS(flag("pmix.unheard.of"))));
}

/* A client of PMIx 6.1 gives this callback one error, whatever its server has answered. */
static void on_pushed(pmix_status_t status, void *pushes)
{
	if (strstr(PMIx_Get_version(), "OpenPMIx 6.1.0"))
		EXPECT(PMIX_ERR_COMM_FAILURE, status);
	else
		REFUSED(status);
	++*(atomic_int *)pushes;
}

static void refuse_services(void)
{
	atomic_int pushes = 0;
	pmix_byte_object_t bytes = { "x", 1 };
	pmix_info_t *results = NULL;
	size_t count = 0;
	pmix_value_t answer;

	REFUSED(query(PMIX_QUERY_QUEUE_LIST, NULL, 0, &answer));
	REFUSED(query(PMIX_QUERY_ALLOC_STATUS, INFOS(text(PMIX_ALLOC_ID, "more")), &answer));
	REFUSED(PMIx_Log(INFOS(text(PMIX_LOG_JOB_RECORD, "text")), NULL, 0));
	REFUSED(control(&self, INFOS(flag(PMIX_JOB_CTRL_CHECKPOINT))));
	REFUSED(PMIx_Allocation_request(PMIX_ALLOC_EXTEND, INFOS(number(PMIX_ALLOC_TIME, 1)),
					&results, &count));
	REFUSED(PMIx_Get_credential(NULL, 0, &bytes));
	REFUSED(PMIx_Validate_credential(&bytes, NULL, 0, &results, &count));
	REFUSED(PMIx_IOF_pull(&job, 1, NULL, 0, PMIX_FWD_STDOUT_CHANNEL, NULL, NULL, NULL));
	/* libpmix 4.2's blocking form uses a lock that it has freed, whatever the answer. */
	MUST(PMIx_IOF_push(&job, 1, &bytes, NULL, 0, on_pushed, &pushes));
	await_count(&pushes, 1, "input is refused");
}

static void refusals(void)
{
	refuse_directives();
	refuse_services();
}

const struct check checks[] = {
	{ "names", names },
	{ "waiting", waiting },
	{ "persistence", persistence },
	{ "too-much", too_much },
	{ "events", events },
	{ "late-default", late_default },
	{ "queries", queries },
	{ "logs", logs },
	{ "signals", signals },
	{ "cleanup", cleanup },
	{ "step-cleanup", step_cleanup },
	{ "parent", parent },
	{ "child", child },
	{ "refusals", refusals },
	{ 0 },
};
