/*
 * What pmix-probe times, through Slurm's libpmi2, which has no fetch on demand.
 *
 *   pmi2-timing-probe modex | barrier | allgather [BYTES [ROUNDS]]
 *
 * A value is text of a limited length, so a card is put in pieces.
 */
#include <slurm/pmi2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call) expect((call) == PMI2_SUCCESS, #call)
#define PIECE_SIZE (PMI2_MAX_VALLEN / 2)

struct piece {
	char key[PMI2_MAX_KEYLEN], value[PIECE_SIZE + 1];
};

static int size, rank;
static long card_bytes = 256, rounds = 200;

static void expect(bool holds, const char *what)
{
	if (!holds) {
		printf("FAIL rank %d: %s\n", rank, what);
		exit(1);
	}
}

static double seconds(void)
{
	struct timespec now;

	timespec_get(&now, TIME_UTC);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct piece piece_of(int owner, long offset)
{
	struct piece piece = { "", "" };

	snprintf(piece.key, sizeof(piece.key), "card.%d.%ld", owner, offset);
	for (long i = 0; i < PIECE_SIZE && offset + i < card_bytes; i++)
		piece.value[i] = (char)('a' + (owner + offset + i * i) % 26);
	return piece;
}

static void exchange_cards(void)
{
	for (long offset = 0; offset < card_bytes; offset += PIECE_SIZE) {
		const struct piece piece = piece_of(rank, offset);

		MUST(PMI2_KVS_Put(piece.key, piece.value));
	}
	MUST(PMI2_KVS_Fence());
}

static void verify_card(int owner)
{
	char value[PMI2_MAX_VALLEN];
	int length;

	for (long offset = 0; offset < card_bytes; offset += PIECE_SIZE) {
		const struct piece piece = piece_of(owner, offset);

		MUST(PMI2_KVS_Get(NULL, PMI2_ID_NULL, piece.key, value, sizeof(value), &length));
		expect(strcmp(value, piece.value) == 0, piece.key);
	}
}

static void time_modex(void)
{
	exchange_cards();
	for (int owner = 0; owner < size; owner++)
		verify_card(owner);
	MUST(PMI2_KVS_Fence());
}

static void time_barrier(void)
{
	MUST(PMI2_KVS_Fence());
	const double start = seconds();
	for (long round = 0; round < rounds; round++)
		MUST(PMI2_KVS_Fence());
	if (rank == 0)
		printf("barrier_us %.0f\n", (seconds() - start) * 1e6 / (double)rounds);
}

/* Every fence of PMI carries what was put, so here the puts are part of the time. */
static void time_allgather(void)
{
	MUST(PMI2_KVS_Fence());
	const double start = seconds();
	exchange_cards();
	MUST(PMI2_KVS_Fence());
	if (rank == 0)
		printf("allgather_us %.0f\n", (seconds() - start) * 1e6);
	verify_card((rank + size / 2) % size);
}

int main(int argc, char **argv)
{
	const char *check = argc > 1 ? argv[1] : "";
	int spawned, appnum;

	if (argc > 2)
		card_bytes = strtol(argv[2], NULL, 10);
	if (argc > 3)
		rounds = strtol(argv[3], NULL, 10);
	MUST(PMI2_Init(&spawned, &size, &rank, &appnum));
	if (strcmp(check, "modex") == 0)
		time_modex();
	else if (strcmp(check, "barrier") == 0)
		time_barrier();
	else if (strcmp(check, "allgather") == 0)
		time_allgather();
	else
		expect(false, "the checks are modex, barrier and allgather");
	MUST(PMI2_Finalize());
	if (rank == 0)
		printf("ok %s, %d ranks\n", check, size);
	return 0;
}
