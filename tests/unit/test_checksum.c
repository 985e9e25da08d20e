/* Checksums on real links: damage on the way, and the pool's part in sending and receiving. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>

#include "cluster.h"
#include "lib/core/checksum.h"
#include "lib/peer/offload.h"
#include "lib/pool/pool.h"
#include "noisy_backend.h"
#include "threads.h"

#define FAKES BUILD_DIR "/tests/unit/" LT_OBJDIR
#define MIB ((size_t)1 << 20)
#define SMALL 100
#define LARGE (MIB / 8) /* the least that goes to the pool, in most tests */
#define ALWAYS INT_MAX
#define noisy_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static struct noisy *noise;
static bool fallback;
static size_t pool_threshold; /* 0 for the default */

/* Jobs that keep the threads of one node's pool busy. */
static struct pool_job plugs[OFFLOAD_THREADS];
static sem_t unplugged;

static void configure(struct dconn_options *options, dconn_node node)
{
	assert_ok(dconn_options_set_backends(options, "noisy"));
	assert_ok(dconn_options_set_backend_dir(options, FAKES));
	dconn_options_set_fallback(options, fallback);
	if (pool_threshold)
		dconn_options_set_pool_threshold(options, pool_threshold);
}

static bool stay_plugged(struct pool_job *job)
{
	return sem_wait(&unplugged) == 0;
}

static void forget(struct pool_job *job, bool succeeded)
{
}

static void plug_pool(struct dconn *dc)
{
	for (size_t i = 0; i < COUNT_OF(plugs); i++) {
		plugs[i] = (struct pool_job){ .work = stay_plugged, .done = forget };
		assert_ok(pool_submit(dc->pool, &plugs[i]));
	}
}

static void unplug_pool(void)
{
	for (size_t i = 0; i < COUNT_OF(plugs); i++)
		sem_post(&unplugged);
}

static int set_up(void **state)
{
	cluster_set_up(state);
	((struct cluster *)*state)->configure = configure;
	*noise = (struct noisy){ 0 };
	fallback = false;
	pool_threshold = LARGE;
	sem_init(&unplugged, 0, 0);
	return 0;
}

static int tear_down(void **state)
{
	unplug_pool();
	return cluster_tear_down(state);
}

static void damage(size_t least_size, int spared, int doomed)
{
	noise->least_size = least_size;
	noise->spared = spared;
	noise->doomed = doomed;
}

static size_t mixed_size(uint32_t tag)
{
	return tag % 3 == 1 ? LARGE + tag : SMALL + tag;
}

static void send_mixed(struct cluster *cluster, dconn_node from, dconn_node to, uint32_t count)
{
	for (uint32_t tag = 0; tag < count; tag++)
		assert_ok(cluster_send(cluster, from, to, tag, mixed_size(tag)));
}

static void expect_mixed(struct cluster *cluster, dconn_node from, dconn_node to, uint32_t count)
{
	const size_t before = cluster_received(cluster, from, to);

	for (uint32_t tag = 0; tag < count; tag++)
		cluster_expect(cluster, from, to, tag, mixed_size(tag));
	assert_ok(cluster_flush(cluster, from, 0));
	assert_true(cluster_received(cluster, from, to) <= before + count);
}

static void the_checksum_is_crc32c(void **state)
{
	struct dconn_blob *payload;

	assert_ok(payload_copy("123456789", 9, &payload));
	assert_int_equal(checksum_of(payload), 0xe3069283);
	assert_int_equal(checksum_of(NULL), 0);
	dconn_blob_release(payload);
}

/* The pages are never written, but for two, and so take no memory. */
static void the_checksum_reaches_past_2_gib(void **state)
{
	const size_t size = ((size_t)2 << 30) + 5, mapped = sizeof(struct dconn_blob) + size;
	struct dconn_blob *payload = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	assert_ptr_not_equal(payload, MAP_FAILED);
	madvise(payload, mapped, MADV_HUGEPAGE);
	payload->size = size;
	payload->bytes[0] = 1;
	payload->bytes[size - 1] = 2;
	assert_int_equal(checksum_of(payload), 0x59216764); /* from a bytewise implementation */
	munmap(payload, mapped);
}

static void the_pool_starts_at_2_mib_and_sends_the_receipt(void **state)
{
	pool_threshold = 0;
	struct cluster *cluster = cluster_start(state, 2);

	assert_eventually(count_pool_threads() == 0);
	cluster_exchange(cluster, 0, 1);
	assert_ok(cluster_send(cluster, 0, 1, 0, 2 * MIB - 1));
	cluster_expect(cluster, 0, 1, 0, 2 * MIB - 1);
	assert_int_equal(count_pool_threads(), 0);
	assert_ok(cluster_send(cluster, 0, 1, 1, 2 * MIB));
	cluster_expect(cluster, 0, 1, 1, 2 * MIB);
	assert_int_equal(count_pool_threads(), 1);
	assert_int_equal(noise->receipts_from_pool, 1);
}

static void damaged_messages_come_again(void **state, size_t least_size)
{
	struct cluster *cluster = cluster_start(state, 2);

	for (unsigned round = 1; round <= 4; round++) {
		damage(least_size, (int)round - 1, 1);
		send_mixed(cluster, 0, 1, 15);
		expect_mixed(cluster, 0, 1, 15);
		assert_int_equal(noise->damaged, round);
		assert_int_equal(cluster_received(cluster, 0, 1), 15 * round);
	}
	assert_int_equal(cluster_unreachable(cluster, 0, 1), 0);
}

static void a_damaged_large_message_comes_again(void **state)
{
	damaged_messages_come_again(state, LARGE);
}

static void a_damaged_small_message_comes_again(void **state)
{
	damaged_messages_come_again(state, 1);
}

static void damage_is_caught_without_the_pool(void **state)
{
	pool_threshold = SIZE_MAX;
	assert_eventually(count_pool_threads() == 0);
	damaged_messages_come_again(state, LARGE);
	assert_int_equal(count_pool_threads(), 0);
}

static void damage_in_both_directions_loses_nothing(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	damage(LARGE, 1, 10);
	send_mixed(cluster, 0, 1, 30);
	send_mixed(cluster, 1, 0, 30);
	expect_mixed(cluster, 0, 1, 30);
	expect_mixed(cluster, 1, 0, 30);
	assert_int_equal(noise->damaged, 10);
}

static void a_collective_survives_damage(void **state)
{
	static const dconn_node members[] = { 0, 1, 2 };
	struct cluster *cluster = cluster_start(state, COUNT_OF(members));
	struct ending *endings[COUNT_OF(members)];
	struct dconn_group *group;
	size_t size;

	damage(LARGE, 1, 3);
	for (dconn_node node = 0; node < COUNT_OF(members); node++) {
		uint8_t *part = pattern_create(node, LARGE);

		endings[node] = cluster_ending(cluster);
		assert_ok(dconn_group_create(cluster->dc[node], "", 0, members, 3, &group));
		assert_ok(dconn_group_allgather(group, part, LARGE, 0, ending_gathered,
						endings[node]));
		free(part);
	}
	for (dconn_node node = 0; node < COUNT_OF(members); node++) {
		assert_ok(ending_status(endings[node]));
		for (uint32_t i = 0; i < COUNT_OF(members); i++)
			assert_true(pattern_matches(
				dconn_gathered_part(endings[node]->result, i, &size), i, LARGE));
	}
	assert_int_equal(noise->damaged, 3);
}

static void lasting_damage_ends_in_an_error(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	damage(LARGE, 0, ALWAYS);
	send_mixed(cluster, 0, 1, 3);
	assert_eventually(cluster_unreachable(cluster, 0, 1));
	assert_contains(cluster_why(cluster, 0).text, "noisy link: a message had a bad checksum");
	assert_int_equal(cluster_send(cluster, 0, 1, 0, SMALL), DCONN_EUNREACH);
	cluster_expect(cluster, 0, 1, 0, mixed_size(0));
	assert_int_equal(cluster_received(cluster, 0, 1), 1);
}

static void lasting_damage_in_both_directions_ends_too(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	damage(1, 0, ALWAYS);
	cluster_hold_sideband(cluster);
	assert_ok(cluster_send(cluster, 0, 1, 0, LARGE));
	assert_ok(cluster_send(cluster, 1, 0, 0, SMALL));
	cluster_release_sideband(cluster);
	assert_eventually(cluster_unreachable(cluster, 0, 1) && cluster_unreachable(cluster, 1, 0));
	assert_int_equal(cluster_received(cluster, 0, 1) + cluster_received(cluster, 1, 0), 0);
}

/* The directory has no other backend. */
static void lasting_damage_leads_to_fallback(void **state)
{
	fallback = true;
	struct cluster *cluster = cluster_start(state, 2);

	damage(LARGE, 0, ALWAYS);
	send_mixed(cluster, 0, 1, 6);
	send_mixed(cluster, 1, 0, 6);
	expect_mixed(cluster, 0, 1, 6);
	expect_mixed(cluster, 1, 0, 6);
	assert_string_equal(dconn_peer_backend(cluster->dc[0], 1), "relay");
}

static void a_slow_pool_holds_up_one_peer_and_bounded_memory(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	const uint32_t count = OFFLOAD_MAX_BYTES / LARGE + 4;
	struct peer *sender = peer_get(cluster->dc[1], 0);
	bool all_are_held = false;

	plug_pool(cluster->dc[1]);
	for (uint32_t tag = 0; tag <= count; tag++)
		assert_ok(cluster_send(cluster, 0, 1, tag, tag < count ? LARGE : SMALL));
	for (unsigned waited_ms = 0; !all_are_held; waited_ms++) {
		const struct message *last;

		assert_true(waited_ms < PATIENCE_SECONDS * 1000);
		usleep(1000);
		pthread_mutex_lock(&sender->lock);
		last = TAILQ_LAST(&sender->stream.early, message_list);
		all_are_held = last && last->number >= count;
		pthread_mutex_unlock(&sender->lock);
	}
	assert_int_equal(cluster->dc[1]->offloaded_bytes, OFFLOAD_MAX_BYTES);
	assert_int_equal(cluster_flush(cluster, 0, 20), DCONN_ETIMEDOUT);
	assert_int_equal(cluster_received(cluster, 0, 1), 0);
	cluster_exchange(cluster, 2, 1);

	unplug_pool();
	for (uint32_t tag = 0; tag <= count; tag++)
		cluster_expect(cluster, 0, 1, tag, tag < count ? LARGE : SMALL);
	assert_eventually(cluster->dc[1]->offloaded_bytes == 0);
}

static void send_from_callback(void *cluster, dconn_status status)
{
	for (uint32_t tag = 0; tag < 9; tag++)
		cluster_send(cluster, 0, 1, tag, mixed_size(tag));
}

/* Has node 0's progress thread send nine messages, whose three large ones stay with its pool. */
static struct cluster *send_into_plugged_pool(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);

	cluster_exchange(cluster, 0, 1);
	plug_pool(cluster->dc[0]);
	assert_ok(dconn_flush(cluster->dc[0], 0, send_from_callback, cluster));
	assert_eventually(cluster->dc[0]->offloaded_bytes > 3 * LARGE);
	assert_eventually(cluster_received(cluster, 0, 1) == 2);
	return cluster;
}

static void the_pool_sends_for_the_progress_thread_in_order(void **state)
{
	struct cluster *cluster = send_into_plugged_pool(state);

	unplug_pool();
	expect_mixed(cluster, 0, 1, 9);
	assert_int_equal(noise->payloads_from_pool, 3);
}

static void a_replay_leaves_out_what_the_pool_still_has(void **state)
{
	struct cluster *cluster = send_into_plugged_pool(state);

	damage(1, 0, 1);
	assert_ok(cluster_send(cluster, 1, 0, 0, SMALL));
	cluster_expect(cluster, 1, 0, 0, SMALL);
	unplug_pool();
	expect_mixed(cluster, 0, 1, 9);
	assert_int_equal(noise->damaged, 1);
	assert_int_equal(noise->payloads_from_pool, 3);
}

static void a_peer_may_end_while_the_pool_has_its_messages(void **state)
{
	struct cluster *cluster = send_into_plugged_pool(state);
	const size_t outgoing = cluster->dc[0]->offloaded_bytes;

	assert_ok(cluster_send(cluster, 1, 0, 0, LARGE));
	assert_eventually(cluster->dc[0]->offloaded_bytes > outgoing);
	assert_ok(dconn_peer_gone(cluster->dc[0], 1));
	assert_eventually(peer_has_failed(cluster->dc[0], 1));
	unplug_pool();
	assert_eventually(cluster->dc[0]->offloaded_bytes == 0);
	cluster_close(cluster, 0);
	assert_int_equal(noise->payloads_from_pool, 0);
	assert_int_equal(cluster_received(cluster, 1, 0), 1);
}

static void *close_receiver(void *cluster)
{
	cluster_close(cluster, 1);
	return NULL;
}

static void a_close_delivers_what_the_pool_confirms(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct dconn *receiver = cluster->dc[1];
	pthread_t closer;

	plug_pool(receiver);
	assert_ok(cluster_send(cluster, 0, 1, 0, LARGE));
	assert_eventually(receiver->offloaded_bytes == LARGE);
	assert_ok(pthread_create(&closer, NULL, close_receiver, cluster));
	hold_for_us(20000); /* so that the close most likely comes first; either order must do */
	unplug_pool();
	assert_ok(pthread_join(closer, NULL));
	assert_int_equal(cluster_received(cluster, 0, 1), 1);
}

static void a_buffer_goes_to_many_and_may_be_released_at_once(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	uint8_t *pattern = pattern_create(7, LARGE);
	struct dconn_buffer *buffer, *empty;

	assert_ok(dconn_buffer_create(LARGE, &buffer));
	assert_ok(dconn_buffer_create(0, &empty));
	memcpy(dconn_buffer_data(buffer), pattern, LARGE);
	free(pattern);
	cluster_hold_sideband(cluster);
	for (dconn_node to = 1; to <= 2; to++) {
		assert_ok(dconn_send_buffer(cluster->dc[0], to, buffer));
		assert_ok(dconn_send_buffer(cluster->dc[0], to, empty));
	}
	assert_int_equal(dconn_send_buffer(cluster->dc[0], 0, buffer), DCONN_EINVAL);
	assert_int_equal(dconn_send_buffer(cluster->dc[0], 1, NULL), DCONN_EINVAL);
	dconn_buffer_release(buffer);
	dconn_buffer_release(empty);
	cluster_release_sideband(cluster);
	for (dconn_node to = 1; to <= 2; to++) {
		cluster_expect(cluster, 0, to, 7, LARGE);
		cluster_expect(cluster, 0, to, 0, 0);
	}
	assert_int_equal(dconn_buffer_create((size_t)DCONN_MAX_MESSAGE + 1, &buffer),
			 DCONN_ETOOBIG);
	assert_null(buffer);
}

static void a_buffer_that_was_refused_may_still_change(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	uint8_t *pattern = pattern_create(7, SMALL);
	struct dconn_buffer *buffer;

	assert_ok(dconn_buffer_create(SMALL, &buffer));
	memset(dconn_buffer_data(buffer), 0, SMALL);
	assert_int_equal(dconn_send_buffer(cluster->dc[0], 2, buffer), DCONN_EINVAL);
	memcpy(dconn_buffer_data(buffer), pattern, SMALL);
	assert_ok(dconn_send_buffer(cluster->dc[0], 1, buffer));
	cluster_expect(cluster, 0, 1, 7, SMALL);
	dconn_buffer_release(buffer);
	free(pattern);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_checksum_is_crc32c),
		cmocka_unit_test(the_checksum_reaches_past_2_gib),
		noisy_test(the_pool_starts_at_2_mib_and_sends_the_receipt),
		noisy_test(a_damaged_large_message_comes_again),
		noisy_test(a_damaged_small_message_comes_again),
		noisy_test(damage_is_caught_without_the_pool),
		noisy_test(damage_in_both_directions_loses_nothing),
		noisy_test(a_collective_survives_damage),
		noisy_test(lasting_damage_ends_in_an_error),
		noisy_test(lasting_damage_in_both_directions_ends_too),
		noisy_test(lasting_damage_leads_to_fallback),
		noisy_test(a_slow_pool_holds_up_one_peer_and_bounded_memory),
		noisy_test(the_pool_sends_for_the_progress_thread_in_order),
		noisy_test(a_replay_leaves_out_what_the_pool_still_has),
		noisy_test(a_peer_may_end_while_the_pool_has_its_messages),
		noisy_test(a_close_delivers_what_the_pool_confirms),
		noisy_test(a_buffer_goes_to_many_and_may_be_released_at_once),
		noisy_test(a_buffer_that_was_refused_may_still_change),
	};

	cluster_use_backend("tcp");
	noise = dlsym(dlopen(FAKES "noisy.so", RTLD_NOW), "noisy");
	return noise ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
