/* Checks of what ranks put and get. */
#include "probe.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY "probe.value"

enum how {
	PLAINLY,
	REFRESHED,
};

static pmix_rank_t next_rank(void)
{
	return (self.rank + 1) % size;
}

static void put(pmix_scope_t scope, const char *key, pmix_value_t value)
{
	MUST(PMIx_Put(scope, key, &value));
}

/* Its length and its bytes both differ by the round. */
static pmix_byte_object_t value_of(pmix_rank_t rank, uint32_t round, size_t bytes)
{
	const pmix_byte_object_t value = { allocate(bytes + round % 7, 1), bytes + round % 7 };

	for (size_t i = 0; i < value.size; i++)
		value.bytes[i] = (char)(rank * 31 + round * 17 + i % 251);
	return value;
}

static void commit(const char *key, uint32_t round, size_t bytes)
{
	const pmix_byte_object_t value = value_of(self.rank, round, bytes);

	put(PMIX_GLOBAL, key, (pmix_value_t){ PMIX_BYTE_OBJECT, .data.bo = value });
	MUST(PMIx_Commit());
	free(value.bytes);
}

static pmix_status_t get(pmix_rank_t rank, const char *key, enum how how, pmix_value_t **value)
{
	const pmix_proc_t proc = proc_of(rank);
	const pmix_info_t refresh = flag(PMIX_GET_REFRESH_CACHE);

	return PMIx_Get(&proc, key, &refresh, how == REFRESHED, value);
}

static bool is_value(const pmix_value_t *got, pmix_rank_t rank, uint32_t round, size_t bytes)
{
	const pmix_byte_object_t wanted = value_of(rank, round, bytes);
	const bool is_same = got->type == PMIX_BYTE_OBJECT && got->data.bo.size == wanted.size &&
			     memcmp(got->data.bo.bytes, wanted.bytes, wanted.size) == 0;

	free(wanted.bytes);
	return is_same;
}

static void verify(pmix_rank_t rank, const char *key, uint32_t round, size_t bytes, enum how how)
{
	pmix_value_t *got;

	must(get(rank, key, how, &got), key);
	if (!is_value(got, rank, round, bytes))
		fail(key, "another value");
	PMIX_VALUE_RELEASE(got);
}

static void verify_all(uint32_t round, size_t bytes, enum how how)
{
	for (pmix_rank_t rank = 0; rank < size; rank++)
		verify(rank, KEY, round, bytes, how);
}

static pmix_status_t ask_at_once(pmix_rank_t rank, const char *key)
{
	const pmix_proc_t proc = proc_of(rank);
	const pmix_info_t immediate = flag(PMIX_IMMEDIATE);
	pmix_value_t *got = NULL;
	const pmix_status_t status = PMIx_Get(&proc, key, &immediate, 1, &got);

	if (got)
		PMIX_VALUE_RELEASE(got);
	return status;
}

static bool arg_is(int index, const char *word)
{
	return arg(index) && strcmp(arg(index), word) == 0;
}

/*
 * replace collect|fetch [ROUNDS [BYTES]]: each round puts a new value, which all read.
 * With REFRESH set, they ask for a refresh.
 */
static void replace(void)
{
	const char *const refresh = getenv("REFRESH");
	const enum how how = refresh && *refresh ? REFRESHED : PLAINLY;

	for (uint32_t round = 0; round < arg_number(1, 5); round++) {
		commit(KEY, round, arg_number(2, 100));
		MUST(fence(&job, 1, arg_is(0, "collect")));
		verify_all(round, arg_number(2, 100), how);
		MUST(fence(&job, 1, false));
	}
}

/* The node has a copy, which this rank has not read. A fence that collects nothing follows. */
static void unread(void)
{
	commit(KEY, 0, 100);
	MUST(fence(&job, 1, true));
	MUST(fence(&job, 1, false));
	commit(KEY, 1, 100);
	MUST(fence(&job, 1, false));
	verify_all(1, 100, PLAINLY);
}

/* Only two ranks fence after the new value; then all do. */
static void pair_first(void)
{
	const pmix_proc_t ends[] = { proc_of(0), proc_of(size - 1) };

	commit(KEY, 0, 100);
	MUST(fence(&job, 1, true));
	MUST(fence(&job, 1, false));
	commit(KEY, 1, 100);
	if (self.rank == 0 || self.rank == size - 1) {
		MUST(fence(ends, 2, false));
		verify(size - 1 - self.rank, KEY, 1, 100, PLAINLY);
	}
	MUST(fence(&job, 1, false));
	verify_all(1, 100, PLAINLY);
}

/* Files say that the new values are there, so no fence brings them. */
static void refresh(void)
{
	pmix_value_t *attribute;
	char name[32];

	commit(KEY, 0, 100);
	MUST(fence(&job, 1, true));
	verify_all(0, 100, PLAINLY);
	MUST(fence(&job, 1, false));
	commit(KEY, 1, 100);
	snprintf(name, sizeof(name), "committed.%u", self.rank);
	fclose(fopen(name, "w"));
	for (pmix_rank_t rank = 0; rank < size; rank++) {
		snprintf(name, sizeof(name), "committed.%u", rank);
		await_file(name);
	}
	verify_all(1, 100, REFRESHED);
	MUST(get(next_rank(), PMIX_LOCAL_RANK, REFRESHED, &attribute));
	PMIX_VALUE_RELEASE(attribute);
	verify_all(1, 100, PLAINLY);
}

/* program NUMBER collect|fetch: one of several in a row. Each has a key that the next lacks. */
static void program(void)
{
	const uint32_t number = arg_number(0, 0);
	char key[32];

	snprintf(key, sizeof(key), "probe.of.%u", number);
	commit(key, number, 10);
	commit(KEY, number, 100);
	MUST(fence(&job, 1, arg_is(1, "collect")));
	verify_all(number, 100, PLAINLY);
	snprintf(key, sizeof(key), "probe.of.%u", number - 1);
	for (pmix_rank_t rank = 0; rank < size; rank++)
		if (ask_at_once(rank, key) == PMIX_SUCCESS)
			fail(key, "is left from the program before");
}

/* After another program. Its ranks meet, and the last commits only when a get has had time. */
static void late_program(void)
{
	MUST(fence(&job, 1, arg_is(0, "collect")));
	for (pmix_rank_t rank = 0; rank < size; rank++)
		if (ask_at_once(rank, KEY) == PMIX_SUCCESS)
			fail(KEY, "is left from the program before");
	MUST(fence(&job, 1, false));
	if (self.rank == size - 1)
		hold_for_ms(100);
	commit(KEY, 99, 100);
	verify_all(99, 100, PLAINLY);
}

/* The same process is the same program, and what it has committed stays. */
static void init_again(void)
{
	commit(KEY, 0, 100);
	MUST(fence(&job, 1, false));
	MUST(PMIx_Finalize(NULL, 0));
	MUST(PMIx_Init(&self, NULL, 0));
	MUST(fence(&job, 1, false));
	verify_all(0, 100, PLAINLY);
}

static void on_got(pmix_status_t status, pmix_value_t *value, void *result)
{
	atomic_store((_Atomic pmix_status_t *)result, status);
}

/* A client sends one request for both gets. */
static void two_gets(void)
{
	const pmix_proc_t far = proc_of((self.rank + size / 2) % size);
	const pmix_status_t pending = 1;
	static _Atomic pmix_status_t results[2];

	commit(KEY, 0, 100);
	MUST(fence(&job, 1, false));
	results[0] = results[1] = pending;
	MUST(PMIx_Get_nb(&far, "probe.absent", NULL, 0, on_got, (void *)&results[0]));
	MUST(PMIx_Get_nb(&far, KEY, NULL, 0, on_got, (void *)&results[1]));
	while (results[0] == pending || results[1] == pending)
		usleep(1000);
	expect_status(results[0], PMIX_ERR_NOT_FOUND, "a key that was not put");
	must(results[1], KEY);
}

/* A key that comes after a rank's data was collected, with a fence that collects nothing. */
static void later_key(void)
{
	commit(KEY, 0, 100);
	MUST(fence(&job, 1, true));
	verify_all(0, 100, PLAINLY);
	MUST(fence(&job, 1, false));
	commit("probe.later", 1, 100);
	MUST(fence(&job, 1, false));
	for (pmix_rank_t rank = 0; rank < size; rank++)
		verify(rank, "probe.later", 1, 100, PLAINLY);
}

static bool is_local(pmix_rank_t rank)
{
	pmix_value_t *own, *other;
	bool is_same;

	MUST(get(self.rank, PMIX_HOSTNAME, PLAINLY, &own));
	MUST(get(rank, PMIX_HOSTNAME, PLAINLY, &other));
	is_same = strcmp(own->data.string, other->data.string) == 0;
	PMIX_VALUE_RELEASE(own);
	PMIX_VALUE_RELEASE(other);
	return is_same;
}

static void scopes(void)
{
	const pmix_value_t one = { PMIX_UINT32, .data.uint32 = 1 };

	put(PMIX_LOCAL, "probe.local", one);
	put(PMIX_REMOTE, "probe.remote", one);
	MUST(PMIx_Commit());
	MUST(fence(&job, 1, true));
	for (pmix_rank_t rank = next_rank(); rank != self.rank; rank = (rank + 1) % size) {
		pmix_value_t *got;

		MUST(ask_at_once(rank, is_local(rank) ? "probe.local" : "probe.remote"));
		expect_status(
			get(rank, is_local(rank) ? "probe.remote" : "probe.local", PLAINLY, &got),
			PMIX_ERR_NOT_FOUND, "a key of the other scope");
	}
}

/* As MPICH asks for a key without knowing whose it is. */
static void any_rank(void)
{
	pmix_value_t *got;

	if (self.rank == size - 1)
		commit(KEY, 0, 100);
	MUST(fence(&job, 1, true));
	MUST(get(PMIX_RANK_UNDEF, KEY, PLAINLY, &got));
	if (!is_value(got, size - 1, 0, 100))
		fail(KEY, "another value");
	PMIX_VALUE_RELEASE(got);
}

/* The last rank gets a key of PMIx that no launcher gives, with no proc. */
static void no_proc(void)
{
	pmix_value_t *got;

	if (self.rank == size - 1)
		expect_status(PMIx_Get(NULL, "pmix.absent", NULL, 0, &got), PMIX_ERR_NOT_FOUND,
			      "get");
	leave();
}

static pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
static atomic_int own_locks;

static void lock_twice(pmix_status_t status, void *context)
{
	for (; own_locks < 2; own_locks++)
		pthread_mutex_lock(&own);
}

/* A callback waits for a mutex that it holds, as some programs do in place of a semaphore. */
static void own_mutex(void)
{
	expect_status(PMIx_Fence_nb(NULL, 0, NULL, 0, lock_twice, NULL), PMIX_SUCCESS, "fence");
	while (!own_locks)
		hold_for_ms(10);
	hold_for_ms(3000);
	pthread_mutex_unlock(&own);
}

static pmix_value_t *get_typed(const char *key, pmix_data_type_t type)
{
	pmix_value_t *got;

	must(get(next_rank(), key, PLAINLY, &got), key);
	if (got->type != type)
		fail(key, "another type");
	return got;
}

static void types(void)
{
	uint16_t numbers[] = { 1, 2, 65535 };
	pmix_data_array_t array = { PMIX_UINT16, 3, numbers };
	const pmix_data_array_t *got;

	put(PMIX_GLOBAL, "probe.flag", (pmix_value_t){ PMIX_BOOL, .data.flag = true });
	put(PMIX_GLOBAL, "probe.int", (pmix_value_t){ PMIX_INT, .data.integer = -7 });
	put(PMIX_GLOBAL, "probe.size", (pmix_value_t){ PMIX_SIZE, .data.size = 1UL << 31 });
	put(PMIX_GLOBAL, "probe.double", (pmix_value_t){ PMIX_DOUBLE, .data.dval = -2.5 });
	put(PMIX_GLOBAL, "probe.text", (pmix_value_t){ PMIX_STRING, .data.string = "text" });
	put(PMIX_GLOBAL, "probe.proc", (pmix_value_t){ PMIX_PROC, .data.proc = &self });
	put(PMIX_GLOBAL, "probe.array", (pmix_value_t){ PMIX_DATA_ARRAY, .data.darray = &array });
	MUST(PMIx_Commit());
	MUST(fence(&job, 1, true));
	got = get_typed("probe.array", PMIX_DATA_ARRAY)->data.darray;
	if (!get_typed("probe.flag", PMIX_BOOL)->data.flag ||
	    get_typed("probe.int", PMIX_INT)->data.integer != -7 ||
	    get_typed("probe.size", PMIX_SIZE)->data.size != 1UL << 31 ||
	    get_typed("probe.double", PMIX_DOUBLE)->data.dval != -2.5 ||
	    strcmp(get_typed("probe.text", PMIX_STRING)->data.string, "text") != 0 ||
	    get_typed("probe.proc", PMIX_PROC)->data.proc->rank != next_rank() || got->size != 3 ||
	    memcmp(got->array, numbers, sizeof(numbers)) != 0)
		fail("types", "another value");
}

/* Rank 0 replaces its value again and again, while the others read it. None may be torn. */
static void churn(void)
{
	const uint32_t rounds = arg_number(0, 2000);
	pmix_value_t *got;

	commit(KEY, 0, 5000);
	MUST(fence(&job, 1, false));
	for (uint32_t round = 1; self.rank == 0 && round <= rounds; round++)
		commit(KEY, round, 5000);
	for (uint32_t round = 0; self.rank != 0 && round < rounds;) {
		MUST(get(0, KEY, PLAINLY, &got));
		while (round <= rounds && (got->data.bo.size != 5000 + round % 7 ||
					   got->data.bo.bytes[0] != (char)(round * 17)))
			round++;
		if (!is_value(got, 0, round, 5000))
			fail(KEY, "is no value that was put");
		PMIX_VALUE_RELEASE(got);
		if (access("churned", F_OK) == 0)
			break;
	}
	fclose(fopen("churned", "w"));
}

/* Rank 0 reads for ever, so that the test can stop it in a get. The others go on after that. */
static void stopped_reader(void)
{
	commit(KEY, 0, 100);
	MUST(fence(&job, 1, true));
	if (self.rank == 0) {
		printf("pid %d\n", getpid());
		while (access("done", F_OK) != 0)
			for (int i = 0; i < 1000; i++)
				ask_at_once(1, KEY);
		return;
	}
	for (uint32_t round = 1; access("done", F_OK) != 0; round++) {
		commit(KEY, round, 100);
		printf("committed %u\n", round);
		usleep(2000);
	}
}

/* The ranks of one node ask for the data, and the others do not. */
static void disagree(void)
{
	MUST(fence(&job, 1, is_local(0)));
}

/* publish BYTES: rank 0 makes a request of that size that is libpmix's own to serve. */
static void publish(void)
{
	const pmix_byte_object_t value = value_of(self.rank, 0, arg_number(0, 1));
	const pmix_info_t info = { KEY, .value = { PMIX_BYTE_OBJECT, .data.bo = value } };

	if (self.rank == 0)
		MUST(PMIx_Publish(&info, 1));
	free(value.bytes);
}

/* A key that nobody puts, of this rank and of a neighbour that commits nothing. */
static void missing(void)
{
	pmix_value_t *got;

	MUST(fence(&job, 1, false));
	expect_status(get(self.rank ? self.rank : 1, KEY, PLAINLY, &got), PMIX_ERR_TIMEOUT, KEY);
}

/* Which of the node's shared files this rank has mapped. */
static void mapped(void)
{
	FILE *const maps = fopen("/proc/self/maps", "r");
	const char *store = "hash";
	char line[1024];

	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, "smdataseg") || strstr(line, "shmem2"))
			store = strstr(line, "smdataseg") ? "ds21" : "shmem2";
	printf("rank %u: %s\n", self.rank, store);
	if (maps)
		fclose(maps);
	leave();
}

const struct check checks[] = {
	{ "replace", replace },
	{ "unread", unread },
	{ "pair-first", pair_first },
	{ "refresh", refresh },
	{ "program", program },
	{ "late-program", late_program },
	{ "init-again", init_again },
	{ "two-gets", two_gets },
	{ "later-key", later_key },
	{ "scopes", scopes },
	{ "any-rank", any_rank },
	{ "no-proc", no_proc },
	{ "own-mutex", own_mutex },
	{ "types", types },
	{ "churn", churn },
	{ "stopped-reader", stopped_reader },
	{ "disagree", disagree },
	{ "publish", publish },
	{ "missing", missing },
	{ "mapped", mapped },
	{ 0 },
};
