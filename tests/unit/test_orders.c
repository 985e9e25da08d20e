/*
 * Every order of events between two peers: a depth-first search of the worlds of model.h. Attempts
 * and budgets only move one way, so every path ends, and each is judged wherever it could rest.
 */
#include "unit.h"

#include "model.h"

#define MAX_DEPTH 256
#define VISITED_SLOTS (UINT32_C(1) << 21)

struct search {
	uint64_t *visited; /* fingerprints, in open addressing; 0 is free */
	uint32_t worlds, resting;
	unsigned sights;
	unsigned depth;
	struct move path[MAX_DEPTH];
};

/* Among a million worlds, the chance that any two share one is below one in a million. */
static uint64_t fingerprint(const struct world *world)
{
	uint64_t words[(sizeof(*world) + 7) / 8] = { 0 };
	uint64_t hash = 0;

	memcpy(words, world, sizeof(*world));
	for (size_t i = 0; i < COUNT_OF(words); i++) {
		hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
		hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93) + 1;
		hash ^= hash >> 29;
	}
	return hash ? hash : 1;
}

static bool first_visit(struct search *search, const struct world *world)
{
	const uint64_t print = fingerprint(world);
	uint32_t slot = print % VISITED_SLOTS;

	for (; search->visited[slot]; slot = (slot + 1) % VISITED_SLOTS)
		if (search->visited[slot] == print)
			return false;
	search->visited[slot] = print;
	search->worlds++;
	assert_true(search->worlds < VISITED_SLOTS / 4 * 3);
	return true;
}

static void judge(const struct search *search, const char *violation)
{
	if (!violation)
		return;
	for (unsigned i = 0; i < search->depth; i++)
		print_error("  node %u %s\n", search->path[i].node,
			    move_name(search->path[i].kind));
	fail_msg("%s", violation);
}

static unsigned list_moves(const struct world *world, struct move *moves)
{
	unsigned count = 0, wires = 0;

	while (wires < MODEL_LINKS && world->wires[wires].name[0])
		wires++;
	for (enum move_kind kind = 0; kind < MOVE_KINDS; kind++) {
		for (unsigned i = 0; i < 2 * (move_names_wire(kind) ? wires : 1); i++) {
			moves[count] = (struct move){ kind, i % 2, i / 2 };
			count += move_is_possible(world, moves[count]);
		}
	}
	return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it. */
static void explore(struct search *search, const struct world *world)
{
	struct move moves[MOVE_KINDS * 2 * MODEL_LINKS];
	const unsigned count = list_moves(world, moves);

	if (count == 0 || !move_is_inevitable(moves[0].kind)) {
		judge(search, world_verdict(world));
		search->resting++;
	}
	assert_true(search->depth < MAX_DEPTH);
	for (unsigned i = 0; i < count; i++) {
		struct world next = *world;
		const struct outcome outcome = move_make(&next, moves[i]);

		search->path[search->depth++] = moves[i];
		search->sights |= outcome.sights;
		judge(search, outcome.violation);
		if (first_visit(search, &next))
			explore(search, &next);
		search->depth--;
	}
}

static void search_from(struct world start, unsigned expected)
{
	struct search search = { .visited = calloc(VISITED_SLOTS, sizeof(uint64_t)) };

	assert_non_null(search.visited);
	explore(&search, &start);
	free(search.visited);
	print_message("%u worlds, %u at rest\n", search.worlds, search.resting);
	assert_int_equal(search.sights & expected, expected);
}

/* Every search has both nodes begin, so it must meet the crossing of each connect type. */
static void search_both_types(struct budget budget, unsigned expected)
{
	expected |= SAW_CROSSED_AND_DIALLED;
	/* A two-sided link is closed with its stale frames; only its greeting can come late. */
	search_from((struct world){ .routes = 1, .budget = budget },
		    (expected & ~SAW_STALE_DATA) | SAW_CROSSED_AND_WAITED);
	search_from((struct world){ .routes = 1, .one_sided = 1, .budget = budget },
		    expected | SAW_EARLY_ACK);
}

static void sends_from_either_or_both_ends(void **state)
{
	search_both_types((struct budget){ .sends = { 3, 3 }, .connects = 2 }, 0);
}

static void duplicate_requests(void **state)
{
	search_both_types((struct budget){ .sends = { 2, 2 }, .duplicates = 2, .faults = 2 },
			  SAW_DUPLICATE_REQUEST);
}

#define AFTER_FAULTS (SAW_STALE_GREETING | SAW_STALE_DATA | SAW_DUPLICATE_DATA | SAW_GIVING_UP)

static struct budget any_faults(uint8_t count, uint8_t lower_sends, uint8_t higher_sends)
{
	return (struct budget){
		.sends = { lower_sends, higher_sends },
		.duplicates = 1,
		.drops = count,
		.disconnects = count,
		.dial_failures = count,
		.faults = count,
	};
}

static void any_fault_under_traffic(void **state)
{
	search_both_types(any_faults(1, 2, 1), AFTER_FAULTS);
	search_both_types(any_faults(1, 1, 2), AFTER_FAULTS);
}

static void any_two_faults(void **state)
{
	search_both_types(any_faults(2, 1, 1), AFTER_FAULTS);
}

static void any_three_faults_on_links_made_ahead_of_need(void **state)
{
	struct budget budget = any_faults(3, 0, 0);

	budget.connects = 3;
	search_both_types(budget, SAW_STALE_GREETING);
}

static void three_drops(void **state)
{
	const struct budget budget = { .sends = { 1, 0 }, .connects = 1, .drops = 3, .faults = 3 };

	search_both_types(budget, SAW_DUPLICATE_DATA);
}

/* Each pairing of connect types, over two routes. */
static void search_with_fallback(struct world start, unsigned expected)
{
	start.routes = 2;
	for (start.one_sided = 0; start.one_sided < 4; start.one_sided++)
		search_from(start,
			    expected | (start.may_turn && !(start.one_sided & 1) ? SAW_PRE_REQUEST
										 : 0));
}

static void nobody_gives_up_while_a_route_is_left(void **state)
{
	const struct budget budget = { .sends = { 1, 1 }, .dial_failures = 3, .faults = 3 };

	search_with_fallback(
		(struct world){ .may_turn = true, .last_is_sure = true, .budget = budget },
		SAW_NEXT_ROUTE);
}

static void every_route_may_fail(void **state)
{
	const struct budget budget = {
		.sends = { 1, 0 }, .connects = 1, .dial_failures = 4, .faults = 4
	};

	search_with_fallback((struct world){ .may_turn = true, .budget = budget }, SAW_GIVING_UP);
}

static void the_ends_prefer_different_routes(void **state)
{
	for (unsigned node = 0; node < 2; node++) {
		struct world start = { .last_is_sure = true, .budget = any_faults(1, 1, 1) };

		start.peers[node].ruled_out = 1;
		search_with_fallback(start, SAW_CROSSED_ROUTES);
	}
}

static void a_route_that_keeps_dropping_is_left(void **state)
{
	const struct budget budget = { .sends = { 1, 0 }, .drops = 3, .faults = 3 };

	search_with_fallback((struct world){ .budget = budget }, SAW_NEXT_ROUTE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sends_from_either_or_both_ends),
		cmocka_unit_test(duplicate_requests),
		cmocka_unit_test(any_fault_under_traffic),
		cmocka_unit_test(any_two_faults),
		cmocka_unit_test(any_three_faults_on_links_made_ahead_of_need),
		cmocka_unit_test(three_drops),
		cmocka_unit_test(nobody_gives_up_while_a_route_is_left),
		cmocka_unit_test(every_route_may_fail),
		cmocka_unit_test(the_ends_prefer_different_routes),
		cmocka_unit_test(a_route_that_keeps_dropping_is_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
