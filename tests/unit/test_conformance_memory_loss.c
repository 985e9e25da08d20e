/* Remote memory on every backend, when a grant, a region, a link or a peer goes. */
#include "areas.h"

#include <dconn/backend.h>

#define PAGE 4096

static void only_a_granted_peer_writes_and_any_reads(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct area *area = area_create(cluster, 0, PAGE, 0);
	uint8_t copy[PAGE];

	assert_ok(dconn_region_revoke(area->region, 1)); /* there is nothing to revoke */
	assert_ok(dconn_region_grant(area->region, 2));
	for (uint32_t round = 1; round <= 3; round++) {
		assert_ok(area_write(cluster, 2, area, 0, round, PAGE));
		assert_int_equal(area_write(cluster, 1, area, 0, 0, PAGE), DCONN_EDENIED);
		assert_ok(area_read(cluster, 1, area, 0, copy, PAGE));
		assert_true(pattern_matches(copy, round, PAGE));

		assert_ok(dconn_region_grant(area->region, 1));
		assert_ok(area_write(cluster, 1, area, 0, 100, PAGE));
		assert_ok(area_write(cluster, 1, area, 0, 200, PAGE));
		assert_true(pattern_matches(area->bytes, 200, PAGE));
		assert_ok(dconn_region_revoke(area->region, 1));
	}
}

/* Writes that each start the next from their `done`, whatever its status. */
struct barrage {
	struct dconn *dc;
	const struct area *area;
	atomic_bool stop;
	atomic_uint under_way, landed, refused, unexpected;
	uint8_t data[16 * PAGE];
};

static void on_write_ended(void *context, dconn_status status);

static void write_again(struct barrage *barrage)
{
	if (barrage->stop || dconn_write(barrage->dc, &barrage->area->handle, 0, barrage->data,
					 barrage->area->size, on_write_ended, barrage) != DCONN_OK)
		barrage->under_way--;
}

static void on_write_ended(void *context, dconn_status status)
{
	struct barrage *barrage = context;

	if (status == DCONN_OK)
		barrage->landed++;
	else if (status == DCONN_EDENIED || status == DCONN_ESTALE)
		barrage->refused++;
	else
		barrage->unexpected++;
	write_again(barrage);
}

enum {
	DEPTH = 4
};

/* Static, since its writes go on if an assertion ends the test. */
static struct barrage barrage;

static void barrage_start(struct dconn *dc, const struct area *area)
{
	barrage = (struct barrage){ .dc = dc, .area = area, .under_way = DEPTH };
	memset(barrage.data, 'w', sizeof(barrage.data));
	for (unsigned i = 0; i < DEPTH; i++)
		write_again(&barrage);
}

static void barrage_stop(void)
{
	assert_int_equal(barrage.under_way, DEPTH);
	barrage.stop = true;
	assert_eventually(barrage.under_way == 0);
	assert_int_equal(barrage.unexpected, 0);
}

/* So many that each write now under way has ended, and later ones too. */
static void await_more(const atomic_uint *count)
{
	const unsigned goal = *count + 3 * DEPTH;

	assert_eventually(*count >= goal);
}

static void nothing_lands_once_a_revoke_returns(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct area *area = area_create(cluster, 0, sizeof(barrage.data), 0);

	barrage_start(cluster->dc[1], area);
	for (unsigned round = 0; round < scaled(40, 4); round++) {
		assert_ok(dconn_region_grant(area->region, 1));
		await_more(&barrage.landed);
		assert_ok(dconn_region_revoke(area->region, 1));
		assert_int_equal(area->bytes[0], 'w');
		memset(area->bytes, 0, area->size);
		await_more(&barrage.refused);
		assert_true(is_zero(area->bytes, area->size));
	}
	barrage_stop();
}

static void nothing_lands_once_a_region_is_deregistered(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct area *area = area_create_open(cluster, 0, sizeof(barrage.data), 0);
	struct dconn_region *successor;
	uint64_t word;

	area_warm(cluster, 1, area);
	barrage_start(cluster->dc[1], area);
	await_more(&barrage.landed);
	assert_ok(dconn_region_deregister(area->region));
	memset(area->bytes, 0, area->size);
	assert_ok(dconn_region_register(cluster->dc[0], area->bytes, area->size, 0, &successor));
	assert_ok(dconn_region_grant(successor, 1));
	await_more(&barrage.refused);
	barrage_stop();
	for (dconn_node from = 0; from < 2; from++) {
		assert_int_equal(area_write(cluster, from, area, 0, 1, 8), DCONN_ESTALE);
		assert_int_equal(area_read(cluster, from, area, 0, &word, 8), DCONN_ESTALE);
	}
	assert_true(is_zero(area->bytes, area->size));
}

/* The writer never hears of the revoke, so it still has its key. */
static void a_revoke_does_not_need_the_writer(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct area *area = area_create_open(cluster, 0, PAGE, 0);
	struct ending *ending;

	area_warm(cluster, 1, area);
	cluster_freeze(cluster, 1);
	assert_ok(dconn_region_revoke(area->region, 1));
	ending = area_start_write(cluster, 1, area, 0, 1, PAGE);
	cluster_thaw(cluster);
	assert_int_equal(ending_status(ending), DCONN_EDENIED);
	assert_true(is_zero(area->bytes, PAGE));
	cluster_exchange(cluster, 0, 1);
}

static void accesses_outlast_a_cut_link(void **state)
{
	enum {
		PARTS = 32
	};
	struct cluster *cluster = cluster_start(state, 2);
	struct ending *endings[PARTS];

	for (unsigned round = 0; round < 4; round++) {
		struct area *area = area_create_open(cluster, 0, (size_t)PARTS * PAGE, round / 2);

		area_warm(cluster, 1, area);
		for (uint32_t i = 0; i < PARTS; i++) {
			endings[i] =
				area_start_write(cluster, 1, area, (uint64_t)i * PAGE, i, PAGE);
			if (i == PARTS / 2)
				cut_link(cluster, round % 2, 1 - round % 2);
		}
		for (uint32_t i = 0; i < PARTS; i++) {
			uint8_t copy[PAGE];

			assert_ok(ending_status(endings[i]));
			assert_ok(area_read(cluster, 1, area, (uint64_t)i * PAGE, copy, PAGE));
			assert_true(pattern_matches(copy, i, PAGE));
		}
	}
}

static void a_polled_word_is_never_torn(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct area *area = area_create_open(cluster, 0, sizeof(uint64_t), 0);
	const _Atomic uint64_t *word = (void *)area->bytes;

	for (uint64_t old = 0, i = 1; i <= scaled(200, 20); i++) {
		const uint64_t next = i * UINT64_C(0x0101010101010101);
		struct ending *ending = cluster_ending(cluster);

		assert_ok(dconn_write(cluster->dc[1], &area->handle, 0, &next, sizeof(next),
				      ending_done, ending));
		for (unsigned looks = 0; looks < 1000; looks++) {
			const uint64_t seen = *word;

			/* The promise is for messages. A device is as atomic as its maker says. */
			assert_true(seen == old || seen == next ||
				    (capabilities_of(cluster, 0) & DCONN_CAN_REVOKE));
		}
		assert_ok(ending_status(ending));
		assert_int_equal(*word, next);
		old = next;
	}
}

static void count_ending(void *count, dconn_status status)
{
	*(atomic_uint *)count += status == DCONN_EUNREACH;
}

static void a_silent_peer_holds_a_bounded_queue_until_it_is_gone(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct area *area = area_create_open(cluster, 0, PAGE, 0);
	struct area *other = area_create_open(cluster, 2, PAGE, 0);
	struct dconn *dc = cluster->dc[1];
	static atomic_uint unreachable;
	const uint64_t word = 1;

	unreachable = 0;
	cluster_close(cluster, 0);
	for (unsigned i = 0; i < DCONN_QUEUE_ACCESSES; i++)
		assert_ok(dconn_write(dc, &area->handle, 0, &word, 8, count_ending, &unreachable));
	assert_int_equal(dconn_write(dc, &area->handle, 0, &word, 8, count_ending, &unreachable),
			 DCONN_EFULL);
	assert_ok(area_write(cluster, 1, other, 0, 1, PAGE));
	assert_ok(dconn_peer_gone(dc, 0));
	assert_eventually(unreachable == DCONN_QUEUE_ACCESSES);
	assert_int_equal(area_write(cluster, 1, area, 0, 1, 8), DCONN_EUNREACH);
	assert_int_equal(unreachable, DCONN_QUEUE_ACCESSES);
}

static void closing_cancels_what_is_under_way(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct area *area = area_create_open(cluster, 0, PAGE, 0);
	struct ending *large = cluster_ending(cluster);
	uint8_t *copy = malloc(DCONN_QUEUE_BYTES);
	struct ending *ending;

	cluster_hold_sideband(cluster);
	ending = area_start_write(cluster, 1, area, 0, 1, PAGE);
	assert_ok(dconn_read(cluster->dc[1], &area->handle, 0, copy, DCONN_QUEUE_BYTES, ending_done,
			     large));
	assert_int_equal(dconn_read(cluster->dc[1], &area->handle, 0, copy, 1, ending_done, large),
			 DCONN_EFULL);
	cluster_close(cluster, 1);
	free(copy);
	assert_int_equal(ending->calls + large->calls, 2);
	assert_int_equal(ending->status, DCONN_ECANCELED);
	assert_int_equal(large->status, DCONN_ECANCELED);
}

static void a_flush_waits_for_no_peer_that_only_held_keys(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct area *area = area_create_open(cluster, 0, PAGE, 0);

	area_warm(cluster, 1, area);
	assert_ok(cluster_flush(cluster, 0, 0));
	cluster_close(cluster, 1);
	assert_ok(dconn_region_deregister(area->region));
	assert_ok(cluster_flush(cluster, 0, 0));
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		area_test(only_a_granted_peer_writes_and_any_reads),
		area_test(nothing_lands_once_a_revoke_returns),
		area_test(nothing_lands_once_a_region_is_deregistered),
		area_test(a_revoke_does_not_need_the_writer),
		area_test(accesses_outlast_a_cut_link),
		area_test(a_polled_word_is_never_torn),
		area_test(a_silent_peer_holds_a_bounded_queue_until_it_is_gone),
		area_test(closing_cancels_what_is_under_way),
		area_test(a_flush_waits_for_no_peer_that_only_held_keys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
