/*
 * Checks of fences and fetching.
 *
 *   pmix-probe CHECK [BYTES [ROUNDS]]
 *
 * barrier, allgather and dmodex also print a time, and memory a size, so that launchers can be
 * compared.
 */
#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "smaps.h"

static void report(const char *name, double us)
{
	if (self.rank == 0)
		printf("%s_us %.0f\n", name, us);
}

static void put_first_card(void)
{
	card_bytes = arg_number(0, 256);
	put_card(0);
}

/* What MPI_Init does: publish a card, exchange, read every other card. */
static void modex(void)
{
	put_first_card();
	MUST(fence(&job, 1, true));
	for (uint32_t rank = 0; rank < size; rank++)
		verify_card(rank, 0, CARD_COLLECTED);
}

/* A rank's share of memory once all have read every card, and before any has left. */
static void memory(void)
{
	modex();
	MUST(fence(&job, 1, false));
	if (self.rank == 0)
		printf("memory_kib %lu\n", smaps_kib("Pss:"));
}

static void fetch_all(void)
{
	for (uint32_t i = 1; i < size; i++)
		verify_card((self.rank + i) % size, 0, CARD_FETCHED);
}

/* The same cards, fetched on demand, all from all; timed per fetch. */
static void dmodex(void)
{
	put_first_card();
	MUST(fence(&job, 1, false));
	double start = now_us();
	fetch_all();
	MUST(fence(&job, 1, false));
	report("dmodex", (now_us() - start) / (size > 1 ? size - 1 : 1));
}

/* With no fence first, the requests for the last rank's card arrive before it exists. */
static void early_fetch(void)
{
	if (self.rank == size - 1)
		hold_for_ms(500);
	put_first_card();
	fetch_all();
}

/*
 * The late rank leaves a file just before it arrives, so a rank that gets out and finds none got
 * out early. A comparison of times would fail on a busy machine.
 */
static void verify_waits(const pmix_proc_t *procs, size_t count, pmix_rank_t late, bool collect)
{
	char name[PMIX_MAX_NSLEN + 32];

	snprintf(name, sizeof(name), "arrived.%s.%u.%d", self.nspace, late, collect);
	MUST(fence(procs, count, collect));
	if (self.rank == late) {
		hold_for_ms(200);
		FILE *file = fopen(name, "w");
		if (!file || fclose(file))
			fail(name, "cannot be made");
	}
	MUST(fence(procs, count, collect));
	if (access(name, F_OK))
		fail("fence", "returned before the last rank arrived");
	MUST(fence(procs, count, false));
	if (self.rank == late)
		unlink(name);
}

static void waits(void)
{
	verify_waits(&job, 1, size - 1, false);
	verify_waits(&job, 1, size - 1, true);
	verify_waits(&job, 1, (size - 1) / 2, false);
}

static void barrier(void)
{
	uint32_t rounds = arg_number(1, 200);

	verify_waits(&job, 1, size - 1, false);
	double start = now_us();
	for (uint32_t i = 0; i < rounds; i++)
		MUST(fence(&job, 1, false));
	report("barrier", (now_us() - start) / rounds);
}

/*
 * The job's first exchange of data, once every rank is up. Later ones cannot be compared: what
 * libpmix sends again differs by release. The closing barrier makes the figure that of the
 * slowest rank.
 */
static void allgather(void)
{
	put_first_card();
	MUST(fence(&job, 1, false));
	double start = now_us();
	MUST(fence(&job, 1, true));
	MUST(fence(&job, 1, false));
	report("allgather", now_us() - start);
	verify_card((self.rank + size / 2) % size, 0, CARD_COLLECTED);
}

/* Fences over ranks first, first + stride and so on. */
static void fence_among(uint32_t first, uint32_t stride)
{
	pmix_proc_t *procs = allocate(size, sizeof(*procs));
	size_t count = 0;

	for (uint32_t rank = first; rank < size; rank += stride)
		procs[count++] = proc_of(rank);
	put_first_card();
	for (int i = 0; i < 20; i++)
		MUST(fence(procs, count, i % 2));
	for (size_t i = 0; i < count; i++)
		verify_card(procs[i].rank, 0, CARD_COLLECTED);
	verify_waits(procs, count, procs[count - 1].rank, false);
	free(procs);
}

/* The odd and the even ranks, at once. */
static void subfence(void)
{
	fence_among(self.rank % 2, 2);
}

/* The others fence once the test has seen rank 0's node go. */
static void without_first(void)
{
	if (self.rank > 0) {
		puts("running");
		await_file("go");
		fence_among(1, 1);
	}
	leave();
}

/* New data in each fence, and another rank dawdles each time, so that the rest run ahead. */
static void overtake(void)
{
	uint32_t rounds = arg_number(1, 30), turn = self.rank;

	card_bytes = arg_number(0, 256);
	for (uint32_t round = 0; round < rounds; round++) {
		if (round == turn) {
			hold_for_ms(2);
			turn += size;
		}
		put_card(round);
		MUST(fence(&job, 1, true));
		for (uint32_t rank = 0; rank < size; rank++)
			verify_card(rank, round, CARD_COLLECTED);
		if (round % 3 == 0)
			MUST(fence(&job, 1, false));
	}
}

static void verify_refused(const char *what, pmix_proc_t proc, const char *key)
{
	pmix_value_t *value;
	double start = now_us();
	pmix_status_t status = PMIx_Get(&proc, key, NULL, 0, &value);

	if (status != PMIX_ERR_NOT_FOUND && status != PMIX_ERR_BAD_PARAM)
		fail(what, PMIx_Error_string(status));
	/* libpmix gives up by itself after 2 s. */
	if (now_us() - start > 1.9e6)
		fail(what, "refused only after a wait");
}

static void bad_gets(void)
{
	modex();
	verify_refused("rank UNDEF", proc_of(PMIX_RANK_UNDEF), "probe.absent");
	verify_refused("rank WILDCARD", job, "probe.absent");
	verify_refused("a rank past the end", proc_of(size), "probe.absent");
	verify_refused("an unknown namespace", (pmix_proc_t){ "no.such.job", 0 }, "probe.absent");
	verify_refused("the rank's parent", self, PMIX_PARENT_ID);
	verify_refused("the job's parent", job, PMIX_PARENT_ID);
}

/* Rank 0 asks for the last rank's card once the test has seen that rank's node go. */
static void fetch_from_gone(void)
{
	put_first_card();
	MUST(fence(&job, 1, false));
	if (self.rank == 0) {
		puts("running");
		await_file("go");
		verify_card(size - 1, 0, CARD_FETCHED);
	}
	leave();
}

static void verify_times_out(const char *what, int seconds)
{
	pmix_info_t limit = { .key = PMIX_TIMEOUT,
			      .value = { .type = PMIX_INT, .data.integer = seconds } };
	pmix_status_t status = PMIx_Fence(&job, 1, &limit, seconds > 0);

	if (status != PMIX_ERR_TIMEOUT)
		fail(what, PMIx_Error_string(status));
}

/* The last rank arrives only when the test has seen the others give up. */
static void timeout(void)
{
	MUST(fence(&job, 1, false));
	if (self.rank == size - 1)
		await_file("go");
	verify_times_out("the first fence", self.rank == size - 1 ? 0 : 1);
	puts("timed out");
	put_card(0);
	MUST(fence(&job, 1, true));
	for (uint32_t rank = 0; rank < size; rank++)
		verify_card(rank, 0, CARD_COLLECTED);
}

const struct check checks[] = {
	{ "modex", modex },
	{ "memory", memory },
	{ "dmodex", dmodex },
	{ "early-fetch", early_fetch },
	{ "waits", waits },
	{ "barrier", barrier },
	{ "allgather", allgather },
	{ "subfence", subfence },
	{ "without-first", without_first },
	{ "overtake", overtake },
	{ "bad-gets", bad_gets },
	{ "fetch-from-gone", fetch_from_gone },
	{ "timeout", timeout },
	{ 0 },
};
