/* Checks of what each rank is told by a fence, a connect or a group's call, above all if it fails.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probe.h"

enum kind {
	FENCE,
	CONNECT,
	DISCONNECT,
	CONSTRUCT,
	KINDS,
};

static const char *const kind_names[] = { "fence", "connect", "disconnect", "construct" };
static const pmix_info_t one_second = { PMIX_TIMEOUT, .value = { PMIX_INT, .data.integer = 1 } };

/* What the calls that do not block have returned. */
static _Atomic pmix_status_t statuses[KINDS];
static _Atomic int answered;

static void on_done(pmix_status_t status, void *context)
{
	*(_Atomic pmix_status_t *)context = status;
	answered++;
}

static void on_constructed(pmix_status_t status, pmix_info_t *info, size_t count, void *context,
			   pmix_release_cbfunc_t release, void *owner)
{
	on_done(status, context);
}

/* Makes the calls before `end` at once, among these ranks. A limit of 0 is none. */
static void expect_all(const pmix_proc_t procs[], size_t count, enum kind end, int seconds,
		       pmix_status_t wanted)
{
	const pmix_info_t limit = { PMIX_TIMEOUT, .value = { PMIX_INT, .data.integer = seconds } };

	answered = 0;
	for (enum kind kind = FENCE; kind < end; kind++) {
		void *status = (void *)&statuses[kind];

		if (kind == FENCE)
			MUST(PMIx_Fence_nb(procs, count, &limit, 1, on_done, status));
		else if (kind == CONNECT)
			MUST(PMIx_Connect_nb(procs, count, &limit, 1, on_done, status));
		else if (kind == DISCONNECT)
			MUST(PMIx_Disconnect_nb(procs, count, &limit, 1, on_done, status));
		else
			MUST(PMIx_Group_construct_nb("all", procs, count, &limit, 1, on_constructed,
						     status));
	}
	while (answered < (int)end)
		usleep(2000);
	for (enum kind kind = FENCE; kind < end; kind++)
		expect_status(statuses[kind], wanted, kind_names[kind]);
}

/* The file that a rank makes when its calls have failed. Valid until the next call. */
static const char *mark_of(uint32_t rank)
{
	static char name[PMIX_MAX_NSLEN + 32];

	snprintf(name, sizeof(name), "%s.failed.%u", self.nspace, rank);
	return name;
}

static void await_marks(uint32_t count)
{
	for (uint32_t rank = 0; rank < count; rank++)
		await_file(mark_of(rank));
}

static void mark(void)
{
	fclose(fopen(mark_of(self.rank), "w"));
}

/*
 * The last rank comes when the others have given up, and are in their next calls. ARGS: the kinds
 * to make, and the first rank that takes part.
 */
static void check_late(void)
{
	const enum kind end = (enum kind)arg_number(0, KINDS);
	const uint32_t first = arg_number(1, 0);
	const bool is_late = self.rank == size - 1;
	pmix_proc_t *procs = allocate(size, sizeof(*procs));

	for (uint32_t rank = first; rank < size; rank++)
		procs[rank - first] = proc_of(rank);
	MUST(fence(&job, 1, false));
	if (is_late)
		await_marks(size - 1);
	if (self.rank >= first)
		expect_all(procs, size - first, end, !is_late, PMIX_ERR_TIMEOUT);
	mark();
	if (self.rank >= first)
		expect_all(procs, size - first, end, is_late ? 30 : 0, PMIX_SUCCESS);
	free(procs);
}

/*
 * Rank 0 alone has a limit, and the rank in ARG comes when all others have been told. Its call must
 * not meet their next.
 */
static void check_one_limit(void)
{
	const uint32_t late = arg_number(0, 1);

	MUST(fence(&job, 1, false));
	for (uint32_t rank = 0; self.rank == late && rank < size; rank++)
		if (rank != late)
			await_file(mark_of(rank));
	expect_status(PMIx_Fence(&job, 1, &one_second, self.rank == 0), PMIX_ERR_TIMEOUT, "fence");
	mark();
	MUST(fence(&job, 1, false));
}

/* With a spawned step of two ranks. ARG: whether this is that step, whose last rank is late. */
static void check_late_child(void)
{
	char *argv[] = { "collective-probe", "late-child", "1", NULL };
	const bool is_child = arg(0), is_late = is_child && self.rank == 1;
	pmix_info_t unknown = flag("probe.unknown");
	pmix_proc_t both[] = { job, job };
	pmix_value_t *parent;

	if (is_child) {
		MUST(PMIx_Get(&self, PMIX_PARENT_ID, NULL, 0, &parent));
		PMIX_LOAD_NSPACE(both[1].nspace, parent->data.proc->nspace);
	} else {
		MUST(PMIx_Spawn(NULL, 0, &(pmix_app_t){ argv[0], argv, .maxprocs = 2 }, 1,
				both[1].nspace));
	}
	MUST(fence(both, 2, false));
	if (is_late)
		await_file("parent-has-failed");
	expect_all(both, 2, KINDS, !is_late, PMIX_ERR_TIMEOUT);
	if (!is_child)
		fclose(fopen("parent-has-failed", "w"));
	PMIX_INFO_REQUIRED(&unknown);
	expect_status(PMIx_Fence(both, 2, &unknown, is_late), PMIX_ERR_NOT_SUPPORTED, "a mistake");
	expect_all(both, 2, KINDS, 30, PMIX_SUCCESS);
}

/*
 * While the test has stopped a process that they need, the ranks from ARG on call with a limit. The
 * others call with none, when it runs again. With a second ARG, the calls span a spawned step too.
 */
static void check_stopped(void)
{
	char *argv[] = { "collective-probe", "stopped", "9", "child", NULL };
	const bool has_limit = self.rank >= arg_number(0, 0);
	pmix_proc_t both[] = { job, job };
	const size_t count = arg(1) ? 2 : 1;
	pmix_value_t *parent;

	if (arg(1) && strcmp(arg(1), "child") == 0) {
		MUST(PMIx_Get(&self, PMIX_PARENT_ID, NULL, 0, &parent));
		PMIX_LOAD_NSPACE(both[1].nspace, parent->data.proc->nspace);
	} else if (arg(1)) {
		MUST(PMIx_Spawn(NULL, 0, &(pmix_app_t){ argv[0], argv, .maxprocs = 1 }, 1,
				both[1].nspace));
	}
	MUST(fence(both, count, false));
	puts("running");
	await_file("go");
	expect_all(both, count, KINDS, has_limit, PMIX_ERR_TIMEOUT);
	puts("timed out");
	expect_all(both, count, KINDS, 0, PMIX_SUCCESS);
}

enum service {
	GET,
	PUBLISH,
	LOOKUP,
	UNPUBLISH,
	QUERY,
	SIGNAL,
	SPAWN,
	SERVICES,
};

static pmix_status_t call_service(enum service service)
{
	const pmix_proc_t next = proc_of((self.rank + 1) % size);
	pmix_info_t info[] = { one_second, flag("probe.name") }, *results;
	char *keys[] = { "probe.name", NULL }, *argv[] = { "true", NULL }, *queries[10] = { 0 };
	pmix_nspace_t child;
	pmix_value_t *value;
	size_t count;

	switch (service) {
	case GET:
		return PMIx_Get(&next, keys[0], info, 1, &value);
	case PUBLISH:
		return PMIx_Publish(info, 2);
	case LOOKUP:
		return PMIx_Lookup(&(pmix_pdata_t){ .key = "probe.name" }, 1, info, 1);
	case UNPUBLISH:
		return PMIx_Unpublish(keys, info, 1);
	case QUERY: /* the limit is for all keys together */
		for (int i = 0; i < 9; i++)
			queries[i] = i % 2 ? PMIX_QUERY_NAMESPACES : PMIX_QUERY_PROC_TABLE;
		return PMIx_Query_info(&(pmix_query_t){ queries, info, 1 }, 1, &results, &count);
	case SIGNAL:
		info[1] = (pmix_info_t){ PMIX_JOB_CTRL_SIGNAL,
					 .value = { PMIX_INT, .data.integer = SIGCONT } };
		return PMIx_Job_control(&next, 1, info, 2, &results, &count);
	default:
		return PMIx_Spawn(info, 1, &(pmix_app_t){ argv[0], argv, .maxprocs = 1 }, 1, child);
	}
}

static void *expect_time_out(void *service)
{
	static const char *const names[] = { "get",   "publish", "lookup", "unpublish",
					     "query", "signal",  "spawn" };
	const enum service which = *(const enum service *)service;
	const double began_us = now_us();

	expect_status(call_service(which), PMIX_ERR_TIMEOUT, names[which]);
	if (now_us() - began_us > 6e6)
		fail(names[which], "it has lasted far beyond its limit");
	return NULL;
}

/*
 * The test keeps the launcher from answering. Every call with a limit must return all the same.
 * ARG: if given, the nodes have not joined it, so the collective calls time out too, and work
 * later.
 */
static void check_no_launcher(void)
{
	enum service services[SERVICES];
	pthread_t threads[SERVICES];

	puts("running");
	await_file("go");
	for (enum service service = GET; service < SERVICES; service++) {
		services[service] = service;
		if (pthread_create(&threads[service], NULL, expect_time_out, &services[service]))
			fail("a thread", "it cannot be made");
	}
	if (arg(0))
		expect_all(&job, 1, KINDS, 1, PMIX_ERR_TIMEOUT);
	for (enum service service = GET; service < SERVICES; service++)
		pthread_join(threads[service], NULL);
	puts("timed out");
	expect_all(&job, 1, KINDS, 0, PMIX_SUCCESS);
}

/*
 * Two ranks of one node get a value that a spawned rank has yet to commit. The one in ARG has a
 * limit, which must end its get and not the other's. Rank 0 asks first.
 */
static void check_gets_from_child(void)
{
	char *argv[] = { "collective-probe", "commits-late", NULL };
	const bool has_limit = self.rank == arg_number(0, 0);
	pmix_proc_t child = proc_of(0);
	pmix_value_t *value;

	if (self.rank == 0) {
		MUST(PMIx_Spawn(NULL, 0, &(pmix_app_t){ argv[0], argv, .maxprocs = 1 }, 1,
				child.nspace));
		MUST(PMIx_Put(PMIX_GLOBAL, "child",
			      &(pmix_value_t){ PMIX_STRING, .data.string = child.nspace }));
		MUST(PMIx_Commit());
	}
	MUST(fence(&job, 1, true));
	if (self.rank == 1) {
		MUST(PMIx_Get(&child, "child", NULL, 0, &value));
		PMIX_LOAD_NSPACE(child.nspace, value->data.string);
		hold_for_ms(100);
	}
	expect_status(PMIx_Get(&child, "probe.card.0", &one_second, has_limit, &value),
		      has_limit ? PMIX_ERR_TIMEOUT : PMIX_SUCCESS, "get");
	if (has_limit) {
		const pmix_info_t ample = { PMIX_TIMEOUT,
					    .value = { PMIX_INT, .data.integer = 30 } };

		fclose(fopen("commit", "w"));
		MUST(PMIx_Get(&child, "probe.card.0", &ample, 1, &value));
	}
	if (value->data.bo.size != card_bytes)
		fail("the child's card", "it has another size");
	MUST(fence(&job, 1, false));
	fclose(fopen("end", "w"));
}

static void check_commits_late(void)
{
	await_file("commit");
	put_card(0);
	await_file("end");
}

/* The last rank makes many constructs at the very end of their limits. All must agree on each. */
static void check_close_call(void)
{
	enum {
		CALLS = 60
	};
	static _Atomic pmix_status_t results[CALLS];
	const pmix_proc_t first = proc_of(0);
	char name[16], outcomes[CALLS + 1] = "";
	pmix_value_t *firsts;

	MUST(fence(&job, 1, false));
	if (self.rank == size - 1)
		hold_for_ms(1000 - CALLS / 2);
	for (int i = 0; i < CALLS; i++) {
		snprintf(name, sizeof(name), "close-%d", i);
		MUST(PMIx_Group_construct_nb(name, &job, 1, &one_second, 1, on_constructed,
					     (void *)&results[i]));
		if (self.rank == size - 1)
			hold_for_ms(1);
	}
	while (answered < CALLS)
		usleep(2000);
	for (int i = 0; i < CALLS; i++) {
		if (results[i] != PMIX_SUCCESS)
			expect_status(results[i], PMIX_ERR_TIMEOUT, "construct");
		outcomes[i] = results[i] == PMIX_SUCCESS ? '+' : '-';
	}
	MUST(PMIx_Put(PMIX_GLOBAL, "outcomes",
		      &(pmix_value_t){ PMIX_STRING, .data.string = outcomes }));
	MUST(PMIx_Commit());
	MUST(fence(&job, 1, true));
	MUST(PMIx_Get(&first, "outcomes", NULL, 0, &firsts));
	if (strcmp(outcomes, firsts->data.string) != 0)
		fail(outcomes, firsts->data.string);
	puts(outcomes);
}

/* libpmix refuses rank 1's first request at once, while rank 0 waits for its second. */
static void check_bad_limit(void)
{
	const pmix_info_t limit = { PMIX_TIMEOUT, .value = { PMIX_STRING, .data.string = "soon" } };

	answered = 0;
	if (self.rank == 1) {
		await_marks(1);
		if (PMIx_Fence(&job, 1, &limit, 1) == PMIX_SUCCESS)
			fail("a limit that is no number", "it was accepted");
	}
	MUST(PMIx_Fence_nb(&job, 1, NULL, 0, on_done, (void *)&statuses[FENCE]));
	MUST(PMIx_Commit()); /* which the server answers after it has read the fence */
	mark();
	while (!answered)
		usleep(2000);
	MUST(statuses[FENCE]);
}

/* The limits pass after the calls have succeeded. */
static void check_in_time(void)
{
	const pmix_info_t limit = { PMIX_TIMEOUT, .value = { PMIX_INT, .data.integer = 2 } };
	pmix_info_t *results;
	size_t count;

	MUST(fence(&job, 1, false));
	MUST(PMIx_Fence(&job, 1, &limit, 1));
	MUST(PMIx_Connect(&job, 1, &limit, 1));
	MUST(PMIx_Group_construct("all", &job, 1, &limit, 1, &results, &count));
	MUST(PMIx_Group_destruct("all", &limit, 1));
	MUST(PMIx_Disconnect(&job, 1, &limit, 1));
	hold_for_ms(2200);
}

/* One rank's mistake is an error for all, and spoils no later call. */
static void check_refused(void)
{
	pmix_info_t unknown = flag("probe.unknown");

	PMIX_INFO_REQUIRED(&unknown);
	expect_status(PMIx_Fence(&job, 1, &unknown, 1), PMIX_ERR_NOT_SUPPORTED, "fence");
	expect_status(PMIx_Connect(&job, 1, &unknown, self.rank == size - 1),
		      PMIX_ERR_NOT_SUPPORTED, "connect");
	MUST(PMIx_Connect(&job, 1, NULL, 0));
	MUST(PMIx_Disconnect(&job, 1, NULL, 0));
}

/* On one node, where libpmix finds the fault after the agent has ended the fence. */
static void check_disagree(void)
{
	if (fence(&job, 1, self.rank == 0) == PMIX_SUCCESS)
		fail("a fence in which one rank alone collects", "it succeeded");
}

static size_t construct(const char *name, const pmix_info_t *extra)
{
	pmix_info_t info[2] = { flag(PMIX_GROUP_ASSIGN_CONTEXT_ID) }, *results;
	pmix_proc_t *members = allocate(size, sizeof(*members));
	size_t count;

	for (uint32_t rank = 0; rank < size; rank++)
		members[rank] = proc_of((self.rank + rank) % size);
	if (extra)
		info[1] = *extra;
	MUST(PMIx_Group_construct(name, members, size, info, extra ? 2 : 1, &results, &count));
	free(members);
	for (size_t i = 0; i < count; i++)
		if (PMIX_CHECK_KEY(&results[i], PMIX_GROUP_CONTEXT_ID))
			return results[i].value.data.size;
	fail(name, "no context id");
}

static char *text_of(uint32_t rank, int round)
{
	char *text = allocate(card_bytes + 1, 1);

	memset(text, 'a' + (int)(rank + 7 * round) % 26, card_bytes);
	return text;
}

static size_t construct_with_info(const char *name, int round)
{
	pmix_info_t own = { "probe.own",
			    .value = { PMIX_STRING, .data.string = text_of(self.rank, round) } };
	pmix_data_array_t array = { PMIX_INFO, 1, &own };
	const size_t id = construct(
		name, &(pmix_info_t){ PMIX_GROUP_INFO,
				      .value = { PMIX_DATA_ARRAY, .data.darray = &array } });

	free(own.value.data.string);
	return id;
}

static void verify_info(size_t id, uint32_t rank, int round)
{
	const pmix_info_t which = { PMIX_GROUP_CONTEXT_ID, PMIX_INFO_QUALIFIER,
				    .value = { PMIX_SIZE, .data.size = id } };
	const pmix_proc_t member = proc_of(rank);
	char *wanted = text_of(rank, round);
	pmix_value_t *value;

	MUST(PMIx_Get(&member, "probe.own", &which, 1, &value));
	if (value->type == PMIX_DATA_ARRAY) /* some releases hand over the qualifier too */
		value = &((pmix_info_t *)value->data.darray->array)->value;
	if (value->type != PMIX_STRING || strcmp(value->data.string, wanted) != 0)
		fail("a member's info", "it is another's");
	free(wanted);
}

/* As MPI sessions use groups: two with the same key, read after the destruct. ARG: bytes a value.
 */
static void check_group_info(void)
{
	pmix_proc_t group = { "first", PMIX_RANK_WILDCARD };
	size_t ids[2];

	card_bytes = arg_number(0, 8);
	put_card(0);
	ids[0] = construct_with_info("first", 0);
	ids[1] = construct_with_info("second", 1);
	MUST(fence(&group, 1, false));
	MUST(PMIx_Group_destruct("first", NULL, 0));
	MUST(PMIx_Group_destruct("second", NULL, 0));
	for (uint32_t rank = 0; rank < size; rank++)
		for (int round = 0; rank != self.rank && round < 2; round++)
			verify_info(ids[round], rank, round);
	for (uint32_t rank = 0; rank < size; rank++)
		verify_card(rank, 0, CARD_COLLECTED);
}

/* One rank a node. Rank 0 reads the others' cards once they have gone. */
static void check_group_data(void)
{
	put_card(0);
	construct("all", NULL);
	if (self.rank == 0) {
		await_file("go");
		for (uint32_t rank = 1; rank < size; rank++)
			verify_card(rank, 0, CARD_COLLECTED);
	}
	leave();
}

/* The last rank leaves, and the others wait for it. */
static void check_deserted(void)
{
	if (self.rank == size - 1)
		leave();
	construct("all", NULL);
}

static void call_once(const char *what, uint32_t serial)
{
	pmix_info_t refresh = flag(PMIX_QUERY_REFRESH_CACHE), *results;
	char name[32], *keys[] = { PMIX_QUERY_PROC_TABLE, NULL }, *argv[] = { "true", NULL };
	pmix_nspace_t child;
	size_t count;

	if (strcmp(what, "groups") == 0) {
		snprintf(name, sizeof(name), "group-%u", serial);
		construct(name, NULL);
		MUST(PMIx_Group_destruct(name, NULL, 0));
	} else if (strcmp(what, "queries") == 0) {
		MUST(PMIx_Query_info(&(pmix_query_t){ keys, &refresh, 1 }, 1, &results, &count));
	} else if (self.rank == 0) {
		MUST(PMIx_Spawn(NULL, 0, &(pmix_app_t){ argv[0], argv, .maxprocs = 1 }, 1, child));
	}
}

/* Two passes, with a pause after each. ARGS: "groups", "queries" or "spawns", and how many a pass.
 */
static void check_repeats(void)
{
	const uint32_t count = arg_number(1, 1);

	for (uint32_t pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < count; i++)
			call_once(arg(0), pass * count + i);
		MUST(fence(&job, 1, false));
		if (self.rank == 0)
			printf("pass %u\n", pass);
		await_file(pass ? "go.1" : "go.0");
	}
}

/* Values of several types, read without a fence. */
static void check_fetch_types(void)
{
	pmix_value_t values[] = {
		{ PMIX_BOOL, .data.flag = true },       { PMIX_UINT16, .data.uint16 = 300 },
		{ PMIX_INT, .data.integer = -70000 },   { PMIX_UINT32, .data.uint32 = 70000 },
		{ PMIX_SIZE, .data.size = 1U << 31 },   { PMIX_INT64, .data.int64 = INT64_MIN + 1 },
		{ PMIX_STRING, .data.string = "text" },
	};
	const pmix_proc_t next = proc_of((self.rank + 1) % size);
	const size_t count = sizeof(values) / sizeof(*values);
	char key[] = "probe.a";
	pmix_value_t *got;

	for (size_t i = 0; i < count; i++, key[6]++)
		MUST(PMIx_Put(PMIX_GLOBAL, key, &values[i]));
	MUST(PMIx_Commit());
	key[6] = 'a';
	for (size_t i = 0; i < count; i++, key[6]++) {
		must(PMIx_Get(&next, key, NULL, 0, &got), key);
		if (PMIx_Value_compare(got, &values[i]) != PMIX_EQUAL)
			fail(key, "it has changed");
	}
}

/* A heartbeat is a message with no command. */
static void check_heartbeat(void)
{
	PMIx_Heartbeat();
}

const struct check checks[] = {
	{ "late", check_late },
	{ "one-limit", check_one_limit },
	{ "late-child", check_late_child },
	{ "stopped", check_stopped },
	{ "no-launcher", check_no_launcher },
	{ "gets-from-child", check_gets_from_child },
	{ "commits-late", check_commits_late },
	{ "close-call", check_close_call },
	{ "bad-limit", check_bad_limit },
	{ "in-time", check_in_time },
	{ "refused", check_refused },
	{ "disagree", check_disagree },
	{ "group-info", check_group_info },
	{ "group-data", check_group_data },
	{ "deserted", check_deserted },
	{ "repeats", check_repeats },
	{ "fetch-types", check_fetch_types },
	{ "heartbeat", check_heartbeat },
	{ 0 },
};
