/* Checks of what each rank is told by a fence, a connect or a group's call, above all if it fails.
 */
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

/* Makes the calls from `first` to before `end` at once, among all ranks, with a limit of 1 s. */
static void expect_all(enum kind first, enum kind end, pmix_status_t wanted)
{
	answered = 0;
	for (enum kind kind = first; kind < end; kind++) {
		void *status = (void *)&statuses[kind];

		if (kind == FENCE)
			MUST(PMIx_Fence_nb(&job, 1, &one_second, 1, on_done, status));
		else if (kind == CONNECT)
			MUST(PMIx_Connect_nb(&job, 1, &one_second, 1, on_done, status));
		else if (kind == DISCONNECT)
			MUST(PMIx_Disconnect_nb(&job, 1, &one_second, 1, on_done, status));
		else
			MUST(PMIx_Group_construct_nb("all", &job, 1, &one_second, 1, on_constructed,
						     status));
	}
	while (answered < (int)(end - first))
		usleep(2000);
	for (enum kind kind = first; kind < end; kind++)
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

/* The last rank comes when the others have given up. ARG: the kinds to make.
 */
static void check_late(void)
{
	const enum kind end = (enum kind)arg_number(0, KINDS);
	const bool is_late = self.rank == size - 1;

	MUST(fence(&job, 1, false));
	if (is_late)
		await_marks(size - 1);
	expect_all(FENCE, end, PMIX_ERR_TIMEOUT);
	fclose(fopen(mark_of(self.rank), "w"));
	await_marks(size);
	leave();
}

/*
 * Rank 0 alone has a limit, and rank 1, on its node, is late. The others must fail too, and rank
 * 1's call must not meet rank 0's next. ARG: if given, that next fence is made, and must succeed.
 */
static void check_one_limit(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank == 1)
		await_marks(1);
	expect_status(PMIx_Fence(&job, 1, &one_second, self.rank == 0), PMIX_ERR_TIMEOUT, "fence");
	fclose(fopen(mark_of(self.rank), "w"));
	if (arg(0))
		MUST(fence(&job, 1, false));
	await_marks(size);
	leave();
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
	fclose(fopen(mark_of(self.rank), "w"));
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
	{ "bad-limit", check_bad_limit },
	{ "in-time", check_in_time },
	{ "refused", check_refused },
	{ "disagree", check_disagree },
	{ "group-info", check_group_info },
	{ "group-data", check_group_data },
	{ "deserted", check_deserted },
	{ "fetch-types", check_fetch_types },
	{ "heartbeat", check_heartbeat },
	{ 0 },
};
