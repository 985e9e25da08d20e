/* Native accesses that are refused, lost or late, on a backend whose every step the test takes. */
#include "areas.h"
#include "manual_backend.h"
#include "party.h"

#include <dlfcn.h>

#include "lib/peer/send.h"
#include "lib/rma/counter.h"

#define DIRECTORY BUILD_DIR "/tests/unit/" LT_OBJDIR
#define SIZE 64

#define manual_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static struct manual *manual;

static void use_manual(struct dconn_options *options, dconn_node node)
{
	assert_ok(dconn_options_set_backends(options, "manual"));
	assert_ok(dconn_options_set_backend_dir(options, DIRECTORY));
	dconn_options_set_fallback(options, true);
}

static int set_up(void **state)
{
	cluster_set_up(state);
	((struct cluster *)*state)->configure = use_manual;
	cluster_start(state, 2);
	return 0;
}

/* No window may outlast its node. */
static int tear_down(void **state)
{
	const int result = areas_tear_down(state);
	const unsigned windows = manual->windows;

	manual->reset();
	return windows ? -1 : result;
}

/* Node 0 owns it, and node 1 has its keys. */
static struct area *warm_area(struct cluster *cluster)
{
	struct area *area = area_create_open(cluster, 0, SIZE, 0);

	area_warm(cluster, 1, area);
	assert_int_equal(manual->accesses, 0);
	return area;
}

static void complete(unsigned access)
{
	assert_true(manual->land(access));
	manual->report(access, true);
}

static void a_revoke_stops_a_write_that_had_begun(void **state)
{
	struct area *area = warm_area(*state);
	struct ending *ending = area_start_write(*state, 1, area, 0, 1, SIZE);

	assert_ok(dconn_region_revoke(area->region, 1));
	assert_false(manual->land(0));
	manual->report(0, false);
	assert_int_equal(ending_status(ending), DCONN_EDENIED);
	assert_true(is_zero(area->bytes, SIZE));

	/* A new grant is native again from its second write. */
	assert_ok(dconn_region_grant(area->region, 1));
	assert_ok(area_write(*state, 1, area, 0, 2, SIZE));
	ending = area_start_write(*state, 1, area, 0, 3, SIZE);
	assert_false(manual->land(0));
	complete(1);
	assert_ok(ending_status(ending));
	assert_true(pattern_matches(area->bytes, 3, SIZE));
}

static void a_revoke_leaves_reads_native(void **state)
{
	struct cluster *cluster = *state;
	struct area *area = warm_area(cluster);
	struct ending *ending = cluster_ending(cluster);
	uint8_t copy[SIZE];

	assert_ok(area_write(cluster, 0, area, 0, 1, SIZE));
	assert_ok(dconn_read(cluster->dc[1], &area->handle, 0, copy, SIZE, ending_done, ending));
	assert_ok(dconn_region_revoke(area->region, 1));
	complete(0);
	assert_ok(ending_status(ending));
	assert_true(pattern_matches(copy, 1, SIZE));
}

static void a_peer_that_was_told_uses_no_dead_key(void **state)
{
	struct area *area = warm_area(*state);
	uint8_t copy[SIZE];

	assert_ok(dconn_region_revoke(area->region, 1));
	cluster_exchange(*state, 0, 1);
	assert_int_equal(area_write(*state, 1, area, 0, 1, SIZE), DCONN_EDENIED);
	assert_ok(dconn_region_deregister(area->region));
	assert_int_equal(manual->windows, 0);
	cluster_exchange(*state, 0, 1);
	assert_int_equal(area_read(*state, 1, area, 0, copy, SIZE), DCONN_ESTALE);
	assert_int_equal(manual->accesses, 0);
}

static void a_write_that_was_repeated_cannot_land_again(void **state)
{
	struct area *area = warm_area(*state);

	for (unsigned i = 0; i < 2; i++) {
		struct ending *ending = area_start_write(*state, 1, area, 0, i, SIZE);

		assert_int_equal(manual->accesses, i + 1);
		if (i)
			manual->report(i, false);
		else
			cut_link(*state, 1, 0);
		assert_ok(ending_status(ending));
		assert_true(pattern_matches(area->bytes, i, SIZE));
		assert_false(manual->land(i));
	}
}

static void a_handle_and_its_grant_outlast_a_change_of_route(void **state)
{
	struct cluster *cluster = *state;
	struct area *area = warm_area(cluster);
	struct ending *ending = area_start_write(cluster, 1, area, 0, 1, SIZE);

	manual->refuses_to_dial = true;
	cut_link(cluster, 1, 0);
	assert_ok(ending_status(ending));
	assert_string_equal(dconn_peer_backend(cluster->dc[1], 0), "relay");
	assert_ok(area_write(cluster, 1, area, 0, 2, SIZE));
	assert_true(pattern_matches(area->bytes, 2, SIZE));
	assert_int_equal(manual->accesses, 1);
}

static void messages_stand_in_when_memory_cannot_be_exposed(void **state)
{
	struct area *area = area_create_open(*state, 0, SIZE, 0);

	manual->refuses_to_expose = true;
	for (uint32_t tag = 1; tag <= 3; tag++) {
		assert_ok(area_write(*state, 1, area, 0, tag, SIZE));
		assert_true(pattern_matches(area->bytes, tag, SIZE));
	}
	assert_int_equal(manual->exposes, 1);
}

static void a_flush_waits_for_the_native_accesses_before_it(void **state)
{
	struct cluster *cluster = *state;
	struct area *area = warm_area(cluster);
	struct ending *flushed = cluster_ending(cluster);

	area_start_write(cluster, 1, area, 0, 1, SIZE);
	assert_int_equal(cluster_flush(cluster, 1, 20), DCONN_ETIMEDOUT);
	assert_ok(dconn_flush(cluster->dc[1], 0, ending_done, flushed));
	cluster_exchange(cluster, 0, 1); /* so the flush has begun */
	cluster_exchange(cluster, 0, 1);
	area_start_write(cluster, 1, area, 0, 2, SIZE);
	assert_int_equal(flushed->calls, 0);
	manual->report(0, false);
	assert_ok(ending_status(flushed));
	cluster_exchange(cluster, 1, 0);
	assert_true(pattern_matches(area->bytes, 1, SIZE));
}

static uint64_t count_queued(struct peer *peer)
{
	pthread_mutex_lock(&peer->lock);
	const uint64_t count = peer->stream.loaded;

	pthread_mutex_unlock(&peer->lock);
	return count;
}

/* A link is found to be silent by the messages that it fails to confirm, and may be so one way. */
static void a_native_access_that_lasts_is_joined_by_a_message_each_way(void **state)
{
	struct cluster *cluster = *state;
	struct area *area = warm_area(cluster);
	struct peer *out = peer_find(cluster->dc[1], 0), *back = peer_find(cluster->dc[0], 1);

	assert_ok(cluster_flush(cluster, 1, 0));
	const uint64_t out_before = count_queued(out), back_before = count_queued(back);

	area_start_write(cluster, 1, area, 0, 1, SIZE);
	assert_eventually(count_queued(out) > out_before && count_queued(back) > back_before);
	assert_int_equal(manual->accesses, 1);
}

static void a_native_access_ends_with_its_peer(void **state)
{
	struct cluster *cluster = *state;
	struct ending *ending = area_start_write(cluster, 1, warm_area(cluster), 0, 1, SIZE);

	assert_ok(dconn_peer_gone(cluster->dc[1], 0));
	assert_int_equal(ending_status(ending), DCONN_EUNREACH);
}

static void a_native_access_ends_with_its_instance(void **state)
{
	struct ending *ending = area_start_write(*state, 1, warm_area(*state), 0, 1, SIZE);

	cluster_close(*state, 1);
	assert_int_equal(ending_status(ending), DCONN_ECANCELED);
}

static void raise_to(struct cluster *cluster, const struct place *place, uint64_t value)
{
	struct memory *memory = cluster->dc[1]->memory;

	pthread_mutex_lock(&memory->lock);
	const dconn_status status = counter_raise(memory, place, value);

	pthread_mutex_unlock(&memory->lock);
	assert_ok(status);
}

/* A counter of node 0's, to which node 1 has the key. It stands at 1. */
static const struct counter *warm_counter(struct cluster *cluster, struct place *place)
{
	struct memory *memory = cluster->dc[0]->memory;

	pthread_mutex_lock(&memory->lock);
	const struct counter *counter = counters_allocate(memory, 1, place);

	pthread_mutex_unlock(&memory->lock);
	raise_to(cluster, place, 1);
	cluster_exchange(cluster, 1, 0);
	assert_int_equal(counter_read(counter), 1);
	return counter;
}

static void a_native_raise_that_lasts_is_joined_by_a_message(void **state)
{
	struct cluster *cluster = *state;
	struct place place;

	warm_counter(cluster, &place);
	assert_ok(cluster_flush(cluster, 1, 0));
	struct peer *peer = peer_find(cluster->dc[1], 0);
	const uint64_t before = count_queued(peer);

	raise_to(cluster, &place, 2);
	assert_eventually(count_queued(peer) > before);
	assert_int_equal(manual->accesses, 1);
}

static void a_counter_never_falls_when_raises_land_out_of_order(void **state)
{
	struct place place;
	const struct counter *counter = warm_counter(*state, &place);

	for (unsigned i = 0; i < COUNTER_SLOTS; i++)
		raise_to(*state, &place, 2 + i);
	for (unsigned i = COUNTER_SLOTS; i--;) {
		assert_true(manual->land(i));
		assert_int_equal(counter_read(counter), 1 + COUNTER_SLOTS);
	}
	raise_to(*state, &place, 100); /* no lane is free */
	assert_eventually(counter_read(counter) == 100);
	assert_int_equal(manual->accesses, COUNTER_SLOTS);
}

static void a_counter_never_falls_when_a_lost_raise_lands_late(void **state)
{
	struct place place;
	const struct counter *counter = warm_counter(*state, &place);

	raise_to(*state, &place, 2);
	cut_link(*state, 1, 0);
	cluster_exchange(*state, 1, 0);
	assert_int_equal(counter_read(counter), 2);
	raise_to(*state, &place, 3);
	complete(1);
	assert_true(manual->land(0));
	assert_int_equal(counter_read(counter), 3);
}

static void a_raise_that_has_half_landed_is_not_seen(void **state)
{
	struct place place;
	const struct counter *counter = warm_counter(*state, &place);
	struct counter before, torn;

	raise_to(*state, &place, 0xff);
	complete(0);
	assert_ok(cluster_flush(*state, 1, 0));
	memcpy(&before, counter, sizeof(before));
	raise_to(*state, &place, 0x100);
	complete(1);
	for (size_t landed = 0; landed <= sizeof(struct counter_slot); landed++) {
		memcpy(&torn, &before, sizeof(torn));
		memcpy(&torn, counter, landed);
		assert_in_range(counter_read(&torn), 1, 0x100);
	}
	assert_int_equal(counter_read(&torn), 0x100);
}

static void a_late_signal_of_a_destroyed_barrier_releases_no_new_one(void **state)
{
	struct party party;

	party_prepare(&party, *state, DCONN_BARRIER_DISSEMINATION, 0x3);
	party_link(&party);
	party_start(&party);
	party_join(&party);
	cluster_exchange(*state, 0, 1);
	assert_int_equal(dconn_barrier_wait(party.guests[1].barrier, 1), DCONN_ETIMEDOUT);
	party_destroy(&party);

	party_prepare(&party, *state, DCONN_BARRIER_DISSEMINATION, 0x3);
	party_link(&party);
	assert_true(manual->accesses > 0);
	for (unsigned i = 0; i < manual->accesses; i++)
		complete(i);
	assert_int_equal(dconn_barrier_wait(party.guests[0].barrier, 20), DCONN_ETIMEDOUT);
}

static void send_to_owner(struct cluster *cluster, struct dconn_blob *message)
{
	assert_ok(peer_send(cluster->dc[1], 0, CHANNEL_MEMORY, message));
	dconn_blob_release(message);
}

static void malformed_messages_touch_nothing(void **state)
{
	struct area *area = area_create_open(*state, 0, SIZE, 0);
	uint8_t data[DCONN_MAX_KEY + 1];
	struct place place, counted;
	const struct counter *counter = warm_counter(*state, &counted);

	assert_true(handle_decode(&area->handle, 2, &place));
	const struct {
		struct trailer trailer;
		size_t data_size;
	} bad[] = {
		{ { RMA_ACCESS, MODE_WRITE, .region = place.region, .number = SIZE }, 1 },
		{ { RMA_ACCESS, MODE_WRITE, .region = place.region, .number = 1 }, SIZE },
		{ { RMA_ACCESS, MODE_READ, .region = place.region, .number = UINT64_MAX }, 0 },
		{ { RMA_ACCESS, MODES, .region = place.region }, 0 },
		{ { RMA_KINDS, MODE_WRITE, .region = place.region }, 0 },
		{ { RMA_RAISE, .region = place.region, .number = 9 }, 0 },
		{ { RMA_RAISE, .region = counted.region, .offset = 1, .number = 9 }, 0 },
		{ { RMA_RAISE, .region = counted.region, .offset = 1 << 20, .number = 9 }, 0 },
		{ { RMA_RESULT, .ticket = 77 }, SIZE },
		{ { RMA_KEY, .region = place.region }, sizeof(data) },
	};

	memset(data, 'x', sizeof(data));
	send_to_owner(*state, trailer_blob_create(data, 3));
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		struct dconn_blob *message = trailer_blob_create(data, bad[i].data_size);

		trailer_append(message, &bad[i].trailer);
		send_to_owner(*state, message);
	}
	cluster_exchange(*state, 1, 0);
	assert_true(is_zero(area->bytes, SIZE));
	assert_int_equal(counter_read(counter), 1);
	assert_ok(area_write(*state, 1, area, 0, 1, SIZE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		manual_test(a_revoke_stops_a_write_that_had_begun),
		manual_test(a_revoke_leaves_reads_native),
		manual_test(a_peer_that_was_told_uses_no_dead_key),
		manual_test(a_write_that_was_repeated_cannot_land_again),
		manual_test(a_handle_and_its_grant_outlast_a_change_of_route),
		manual_test(messages_stand_in_when_memory_cannot_be_exposed),
		manual_test(a_flush_waits_for_the_native_accesses_before_it),
		manual_test(a_native_access_that_lasts_is_joined_by_a_message_each_way),
		manual_test(a_native_access_ends_with_its_peer),
		manual_test(a_native_access_ends_with_its_instance),
		manual_test(a_native_raise_that_lasts_is_joined_by_a_message),
		manual_test(a_counter_never_falls_when_raises_land_out_of_order),
		manual_test(a_counter_never_falls_when_a_lost_raise_lands_late),
		manual_test(a_raise_that_has_half_landed_is_not_seen),
		manual_test(a_late_signal_of_a_destroyed_barrier_releases_no_new_one),
		manual_test(malformed_messages_touch_nothing),
	};

	cluster_use_backend("tcp");
	manual = dlsym(dlopen(DIRECTORY "manual.so", RTLD_NOW), "manual");
	return manual ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
