/* The main program of the PMIx probes, and the steps that their checks share. */
#include "probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

pmix_proc_t self, job;
uint32_t size;
size_t card_bytes = 256;

static const char *check_name;
static char **args;
static int arg_count;

const char *arg(int index)
{
	return index < arg_count ? args[index] : NULL;
}

uint32_t arg_number(int index, uint32_t fallback)
{
	return index < arg_count ? (uint32_t)strtoul(args[index], NULL, 10) : fallback;
}

void fail(const char *what, const char *why)
{
	printf("FAIL rank %u: %s: %s\n", self.rank, what, why);
	exit(1);
}

void must(pmix_status_t status, const char *what)
{
	if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
		fail(what, PMIx_Error_string(status));
}

void expect_status(pmix_status_t status, pmix_status_t wanted, const char *what)
{
	if (status != wanted)
		fail(what, PMIx_Error_string(status));
}

double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

void *allocate(size_t count, size_t each)
{
	void *memory = calloc(count, each);

	if (!memory)
		fail("calloc", "out of memory");
	return memory;
}

pmix_proc_t proc_of(pmix_rank_t rank)
{
	pmix_proc_t proc = self;

	proc.rank = rank;
	return proc;
}

pmix_info_t flag(const char *key)
{
	pmix_info_t info = { .value = { .type = PMIX_BOOL, .data.flag = true } };

	snprintf(info.key, sizeof(info.key), "%s", key);
	return info;
}

pmix_status_t fence(const pmix_proc_t *procs, size_t count, bool collect)
{
	pmix_info_t info = flag(PMIX_COLLECT_DATA);

	return PMIx_Fence(procs, count, &info, collect);
}

void await_file(const char *name)
{
	for (int tries = 0; access(name, F_OK); tries++) {
		if (tries == 6000)
			fail(name, "the test never made this file");
		usleep(20000);
	}
}

void hold_for_ms(unsigned ms)
{
	usleep(ms * 1000);
}

static char *card_of(pmix_rank_t rank, uint32_t round, pmix_key_t key)
{
	char *card = allocate(card_bytes, 1);
	uint64_t state = (((uint64_t)round << 32) + rank + 1) * 0x9e3779b97f4a7c15U;

	for (size_t i = 0; i < card_bytes; i++) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		card[i] = (char)(state >> 56);
	}
	snprintf(key, sizeof(pmix_key_t), "probe.card.%u", round);
	return card;
}

void put_card(uint32_t round)
{
	pmix_key_t key;
	char *card = card_of(self.rank, round, key);
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT, .data.bo = { card, card_bytes } };

	MUST(PMIx_Put(PMIX_GLOBAL, key, &value));
	MUST(PMIx_Commit());
	free(card);
}

void verify_card(pmix_rank_t rank, uint32_t round, enum card_source source)
{
	/* Without this, a fetch would make up for a fence that lost data. */
	pmix_info_t here_only = flag(PMIX_IMMEDIATE);
	pmix_proc_t peer = proc_of(rank);
	pmix_value_t *value;
	pmix_key_t key;
	char *card = card_of(rank, round, key);

	/* Under PRRTE 3.0.8 no card is here yet, so the benchmark lets it off. */
	if (getenv("PROBE_MAY_FETCH"))
		source = CARD_FETCHED;
	must(PMIx_Get(&peer, key, &here_only, source == CARD_COLLECTED, &value), key);
	if (value->data.bo.size != card_bytes ||
	    memcmp(value->data.bo.bytes, card, card_bytes) != 0)
		fail(key, "wrong bytes");
	PMIX_VALUE_RELEASE(value);
	free(card);
}

void leave(void)
{
	MUST(PMIx_Finalize(NULL, 0));
	if (self.rank == 0)
		printf("ok %s, %u ranks\n", check_name, size);
	exit(0);
}

static const struct check *find_check(const char *name)
{
	const struct check *check;

	for (check = checks; check->name; check++)
		if (strcmp(name, check->name) == 0)
			return check;
	fputs("the checks are:", stderr);
	for (check = checks; check->name; check++)
		fprintf(stderr, " %s", check->name);
	fputc('\n', stderr);
	exit(2);
}

int main(int argc, char **argv)
{
	const struct check *check = find_check(argc > 1 ? argv[1] : "");
	pmix_value_t *value;

	check_name = check->name;
	args = argv + 2;
	arg_count = argc - 2;
	setvbuf(stdout, NULL, _IOLBF, 0);

	MUST(PMIx_Init(&self, NULL, 0));
	job = proc_of(PMIX_RANK_WILDCARD);
	MUST(PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &value));
	size = value->data.uint32;
	PMIX_VALUE_RELEASE(value);
	check->run();
	MUST(fence(&job, 1, false));
	leave();
}
