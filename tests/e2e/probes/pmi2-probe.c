/*
 * A client of Slurm's libpmi2 that checks one service.
 *
 *   pmi2-probe appnum N | keys [TEXT] | spawn [TEXT] | ring | attributes | unmet | names |
 *              flood | abort
 *
 * Rank 0 prints "ok CHECK, SIZE ranks" when it holds. TEXT is what values and arguments carry.
 */
#include <slurm/pmi2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition)
#define MUST(call) expect((call) == PMI2_SUCCESS, #call)

struct text {
	char is[PMI2_MAX_VALLEN];
};

static const char *program, *argument = "plain";
static int spawned, size, rank, appnum;

static void expect(bool holds, const char *what)
{
	if (!holds) {
		printf("FAIL rank %d: %s\n", rank, what);
		exit(1);
	}
}

static struct text text_of(const char *word, int number)
{
	struct text text;

	snprintf(text.is, sizeof(text.is), "%s%d", word, number);
	return text;
}

static bool holds_value(const char *key, const char *expected)
{
	struct text value;
	int length;

	return PMI2_KVS_Get(NULL, PMI2_ID_NULL, key, value.is, sizeof(value.is), &length) ==
		       PMI2_SUCCESS &&
	       strcmp(value.is, expected) == 0;
}

static void check_appnum(void)
{
	EXPECT(strcmp(text_of("", appnum).is, argument) == 0);
}

/* The second round replaces the values of the first. */
static void check_keys(void)
{
	for (int round = 0; round < 2; round++) {
		MUST(PMI2_KVS_Put(text_of("key", rank).is,
				  text_of(argument, round * size + rank).is));
		MUST(PMI2_KVS_Fence());
		for (int peer = 0; peer < size; peer++)
			EXPECT(holds_value(text_of("key", peer).is,
					   text_of(argument, round * size + peer).is));
		MUST(PMI2_KVS_Fence());
	}
}

static void check_ring(void)
{
	struct text left, right;
	int place, count;

	MUST(PMIX_Ring(text_of("from", rank).is, &place, &count, left.is, right.is,
		       sizeof(left.is)));
	EXPECT(count == size && place == rank);
	EXPECT(strcmp(left.is, text_of("from", (rank + size - 1) % size).is) == 0);
	EXPECT(strcmp(right.is, text_of("from", (rank + 1) % size).is) == 0);
}

/* Each rank prints the first rank of its node, who tells the others, and the mapping. */
/* Lets time pass as a check's input. */
static void hold_for_ms(unsigned ms)
{
	usleep(ms * 1000);
}

static void check_attributes(void)
{
	struct text first, mapping;
	int local[1], count, found;

	MUST(PMI2_Info_GetNodeAttrIntArray("localRanks", local, 1, &count, &found));
	EXPECT(found);
	if (rank == local[0]) {
		hold_for_ms(50);
		MUST(PMI2_Info_PutNodeAttr("first", text_of("", rank).is));
	}
	MUST(PMI2_Info_GetNodeAttr("first", first.is, sizeof(first.is), &found, true));
	EXPECT(found);
	MUST(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping.is, sizeof(mapping.is), &found));
	EXPECT(found);
	printf("rank %d: %s %s\n", rank, first.is, mapping.is);
}

/* The odd ranks wait for an attribute, and the even ones leave without putting it. */
static void check_unmet(void)
{
	struct text value;
	int found = false;

	if (rank % 2)
		MUST(PMI2_Info_GetNodeAttr("never", value.is, sizeof(value.is), &found, true));
	EXPECT(!found);
}

static void check_names(void)
{
	struct text port;

	if (rank == 0)
		MUST(PMI2_Nameserv_publish("probe", NULL, "harbour"));
	MUST(PMI2_KVS_Fence());
	MUST(PMI2_Nameserv_lookup("probe", NULL, port.is, sizeof(port.is)));
	EXPECT(strcmp(port.is, "harbour") == 0);
	MUST(PMI2_KVS_Fence());
	if (rank == 0) {
		MUST(PMI2_Nameserv_unpublish("probe", NULL));
		EXPECT(PMI2_Nameserv_lookup("probe", NULL, port.is, sizeof(port.is)) !=
		       PMI2_SUCCESS);
	}
}

/* Two programs, of one rank and of two. */
static void check_spawn(void)
{
	const char *programs[] = { program, program }, *words[] = { "child", argument };
	const char **arguments[] = { words, words };
	const MPID_Info gift = { .key = "gift", .value = (char *)argument }, *gifts[] = { &gift };
	int word_counts[] = { 2, 2 }, rank_counts[] = { 1, 2 }, hint_counts[] = { 0, 0 }, errors[3];
	struct text job = { "" };

	if (rank != 0)
		return;
	MUST(PMI2_Job_Spawn(2, programs, word_counts, arguments, rank_counts, hint_counts, NULL, 1,
			    gifts, job.is, sizeof(job.is), errors));
	EXPECT(job.is[0]);
}

static void be_child(void)
{
	EXPECT(spawned && size == 3 && appnum == (rank > 0));
	EXPECT(holds_value("gift", argument));
	MUST(PMI2_KVS_Fence());
	printf("child %d: %s\n", rank, argument);
}

/* Puts are refused from 16 MiB on, and a fence makes room again. */
static void check_flood(void)
{
	struct text value = { "" };
	int count = 0;

	memset(value.is, 'x', sizeof(value.is) - 1);
	while (count < 20000 && PMI2_KVS_Put("k", value.is) == PMI2_SUCCESS)
		count++;
	EXPECT(count == 16384);
	MUST(PMI2_KVS_Fence());
	MUST(PMI2_KVS_Put("k", value.is));
}

static void check_abort(void)
{
	MUST(PMI2_KVS_Fence());
	if (rank == size - 1)
		PMI2_Abort(true, "out of; luck");
	sleep(600);
}

static const struct check {
	const char *name;
	void (*run)(void);
} checks[] = {
	{ "appnum", check_appnum }, { "keys", check_keys },
	{ "ring", check_ring },     { "attributes", check_attributes },
	{ "unmet", check_unmet },   { "names", check_names },
	{ "spawn", check_spawn },   { "flood", check_flood },
	{ "abort", check_abort },   { NULL, NULL },
};

int main(int argc, char **argv)
{
	const struct check *check = checks;

	EXPECT(argc > 1);
	program = argv[0];
	MUST(PMI2_Init(&spawned, &size, &rank, &appnum));
	if (argc > 2)
		argument = argv[2];
	if (strcmp(argv[1], "child") == 0) {
		be_child();
		return PMI2_Finalize();
	}
	while (check->name && strcmp(check->name, argv[1]) != 0)
		check++;
	EXPECT(check->name && !spawned);
	check->run();
	MUST(PMI2_Finalize());
	if (rank == 0)
		printf("ok %s, %d ranks\n", check->name, size);
	return 0;
}
