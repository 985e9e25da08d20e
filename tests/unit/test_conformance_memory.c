/* Remote memory on every backend: reads, writes, lists of them, and their bad input. */
#include "areas.h"

#include <dconn/backend.h>

#define PAGE 4096
#define KINDS 2

static const unsigned flags_of_kind[KINDS] = { 0, DCONN_REGION_PERMANENT };

static void check_round_trip(struct cluster *cluster, dconn_node from, struct area *area,
			     size_t offset, size_t size)
{
	const uint32_t tag = (uint32_t)(offset + size);
	uint8_t *copy = malloc(size + 1);

	/* The owner's progress thread may still be in the call that served the last read. */
	assert_ok(cluster_flush(cluster, 0, 0));
	memset(area->bytes, 0, area->size);
	assert_ok(area_write(cluster, from, area, offset, tag, size));
	assert_true(is_zero(area->bytes, offset));
	assert_true(pattern_matches(area->bytes + offset, tag, size));
	assert_true(is_zero(area->bytes + offset + size, area->size - offset - size));
	assert_ok(area_read(cluster, from, area, offset, copy, size));
	assert_true(pattern_matches(copy, tag, size));
	free(copy);
}

static void writes_and_reads_of_every_size_land_in_place(void **state)
{
	const size_t largest = scaled(2 << 20, 300000);
	const size_t sizes[] = { 8, 0, 1, 7, 8, 9, 200, PAGE, 65537, largest };
	struct cluster *cluster = cluster_start(state, 2);

	for (unsigned kind = 0; kind < KINDS; kind++) {
		struct area *area = area_create_open(cluster, 0, largest + 3, flags_of_kind[kind]);

		for (dconn_node from = 0; from < 2; from++) { /* the owner itself, then a peer */
			for (size_t i = 0; i < COUNT_OF(sizes); i++) {
				check_round_trip(cluster, from, area, 0, sizes[i]);
				check_round_trip(cluster, from, area, area->size - sizes[i],
						 sizes[i]);
			}
		}
	}
}

static void access_is_native_wherever_the_backend_keeps_the_promises(void **state)
{
	static const uint64_t needs[KINDS] = { DCONN_CAN_ACCESS | DCONN_CAN_REVOKE,
					       DCONN_CAN_ACCESS };
	struct cluster *cluster = cluster_start(state, 2);

	for (unsigned kind = 0; kind < KINDS; kind++) {
		const bool native = (capabilities_of(cluster, 0) & needs[kind]) == needs[kind];
		struct area *area = area_create_open(cluster, 0, PAGE, flags_of_kind[kind]);
		uint64_t before;

		area_warm(cluster, 1, area);
		before = messages_between(cluster, 1, 0);
		for (size_t size = 1; size <= PAGE; size *= 8)
			check_round_trip(cluster, 1, area, 0, size);
		assert_int_equal(messages_between(cluster, 1, 0) == before, native);
		print_message("%s regions: %s\n", kind ? "Permanent" : "Ordinary",
			      native ? "native" : "by messages");
	}
}

static void accesses_out_of_bounds_touch_nothing(void **state)
{
	static const struct {
		uint64_t offset;
		size_t size;
	} ranges[] = { { 0, PAGE + 1 }, { PAGE - 7, 8 },       { PAGE, 1 },
		       { PAGE + 1, 0 }, { UINT64_MAX - 3, 8 }, { UINT64_C(1) << 32, 8 } };
	struct cluster *cluster = cluster_start(state, 2);
	uint8_t copy[PAGE + 1];

	for (unsigned kind = 0; kind < KINDS; kind++) {
		struct area *area = area_create_open(cluster, 0, PAGE, flags_of_kind[kind]);

		/* By the owner, by a peer with no key, and by a peer with keys. */
		for (unsigned pass = 0; pass < 3; pass++) {
			for (size_t i = 0; i < COUNT_OF(ranges); i++) {
				const uint64_t offset = ranges[i].offset;
				const size_t size = ranges[i].size;

				memset(copy, 'c', sizeof(copy));
				assert_int_equal(
					area_write(cluster, pass > 0, area, offset, 1, size),
					DCONN_EBOUNDS);
				assert_int_equal(
					area_read(cluster, pass > 0, area, offset, copy, size),
					DCONN_EBOUNDS);
				assert_null(memchr(copy, 0, sizeof(copy)));
				assert_true(is_zero(area->bytes, PAGE));
			}
			area_warm(cluster, pass > 0, area);
		}
	}
}

static void a_handle_with_any_byte_wrong_is_stale(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);
	struct area *area = area_create_open(cluster, 0, PAGE, DCONN_REGION_PERMANENT);
	uint64_t word;

	area_warm(cluster, 2, area);
	for (size_t i = 0; i < DCONN_HANDLE_SIZE; i++) {
		struct area forged = *area;

		forged.handle.bytes[i] ^= 1;
		assert_int_equal(area_write(cluster, 2, &forged, 0, 1, 8), DCONN_ESTALE);
		assert_int_equal(area_read(cluster, 2, &forged, 0, &word, 8), DCONN_ESTALE);
	}
	assert_true(is_zero(area->bytes, PAGE));
}

static void bad_arguments_are_refused(void **state)
{
	struct cluster *cluster = cluster_start(state, 2);
	struct dconn *dc = cluster->dc[0];
	struct area *area = area_create(cluster, 0, PAGE, 0);
	struct area *permanent = area_create(cluster, 0, PAGE, DCONN_REGION_PERMANENT);
	struct ending *never = cluster_ending(cluster);
	struct dconn_region *region;
	uint64_t word = 1;

	assert_int_equal(dconn_region_register(dc, NULL, 8, 0, &region), DCONN_EINVAL);
	assert_int_equal(dconn_region_register(dc, &word, 0, 0, &region), DCONN_EINVAL);
	assert_int_equal(dconn_region_register(dc, &word, SIZE_MAX, 0, &region), DCONN_EINVAL);
	assert_int_equal(dconn_region_register(dc, &word, 8, 2, &region), DCONN_EINVAL);
	assert_null(region);
	assert_int_equal(dconn_region_grant(area->region, 0), DCONN_EINVAL);
	assert_int_equal(dconn_region_grant(area->region, 2), DCONN_EINVAL);
	assert_int_equal(dconn_region_revoke(area->region, 2), DCONN_EINVAL);
	assert_int_equal(dconn_region_grant(permanent->region, 1), DCONN_EINVAL);
	assert_int_equal(dconn_region_revoke(permanent->region, 1), DCONN_EINVAL);
	assert_int_equal(dconn_region_deregister(permanent->region), DCONN_EINVAL);
	assert_ok(dconn_region_deregister(NULL));

	assert_int_equal(dconn_write(dc, NULL, 0, &word, 8, ending_done, never), DCONN_EINVAL);
	assert_int_equal(dconn_write(dc, &area->handle, 0, NULL, 8, ending_done, never),
			 DCONN_EINVAL);
	assert_int_equal(dconn_read(dc, &area->handle, 0, &word, 8, NULL, NULL), DCONN_EINVAL);
	assert_int_equal(dconn_read(dc, &area->handle, 0, &word, (size_t)DCONN_MAX_MESSAGE + 1,
				    ending_done, never),
			 DCONN_ETOOBIG);
	cluster_close(cluster, 0);
	assert_int_equal(never->calls, 0);
	assert_true(is_zero(area->bytes, PAGE));
}

enum {
	MEMBERS = 4,
	CALLER = 2,
	PART = 1000,
	AT = 24
};

static const dconn_node members[MEMBERS] = { 0, CALLER, 3, 4 };

struct list {
	struct cluster *cluster;
	struct area *areas[MEMBERS];
	struct dconn_handle handles[MEMBERS];
	dconn_status statuses[MEMBERS];
	uint8_t data[MEMBERS][PART];
};

enum verb {
	SCATTER,
	MULTICAST,
	GATHER,
	VERBS
};

/* Half of the regions are permanent, so one call mixes native accesses and messages. */
static void list_start(struct list *list, void **state)
{
	list->cluster = cluster_start(state, 5);
	for (unsigned i = 0; i < MEMBERS; i++) {
		list->areas[i] =
			area_create_open(list->cluster, members[i], PAGE, flags_of_kind[i % KINDS]);
		list->handles[i] = list->areas[i]->handle;
		memset(list->data[i], (int)('a' + i), PART);
	}
}

/* The status of the call if that fails, else that of `done`. */
static dconn_status list_call(struct list *list, enum verb verb, const dconn_node *nodes,
			      uint32_t count)
{
	struct dconn *dc = list->cluster->dc[CALLER];
	struct ending *ending = cluster_ending(list->cluster);
	dconn_status status;

	if (verb == GATHER)
		status = dconn_gather(dc, nodes, list->handles, count, AT, list->data, PART,
				      list->statuses, ending_done, ending);
	else
		status = (verb == SCATTER ? dconn_scatter : dconn_multicast)(
			dc, nodes, list->handles, count, AT, list->data, PART, list->statuses,
			ending_done, ending);
	return status == DCONN_OK ? ending_status(ending) : status;
}

static void scatter_gather_and_multicast_reach_each_member(void **state)
{
	struct list list;

	list_start(&list, state);
	for (uint32_t round = 0; round < 2; round++) { /* the second has keys */
		assert_ok(list_call(&list, SCATTER, members, MEMBERS));
		for (unsigned i = 0; i < MEMBERS; i++) {
			assert_memory_equal(list.areas[i]->bytes + AT, list.data[i], PART);
			assert_ok(area_write(list.cluster, members[i], list.areas[i], AT,
					     round * MEMBERS + i, PART));
		}
		assert_ok(list_call(&list, GATHER, members, MEMBERS));
		assert_ok(list_call(&list, MULTICAST, members, MEMBERS));
		for (unsigned i = 0; i < MEMBERS; i++) {
			assert_true(pattern_matches(list.data[i], round * MEMBERS + i, PART));
			assert_memory_equal(list.areas[i]->bytes + AT, list.data[0], PART);
			assert_ok(list.statuses[i]);
		}
	}
}

static void a_bad_entry_fails_alone(void **state)
{
	const dconn_status refused[] = { DCONN_EDENIED, DCONN_OK, DCONN_EBOUNDS, DCONN_OK };
	const dconn_status lost[] = { DCONN_OK, DCONN_OK, DCONN_ESTALE, DCONN_EUNREACH };
	struct area *small;
	struct list list;

	list_start(&list, state);
	small = area_create_open(list.cluster, members[2], PART, 0);
	list.handles[2] = small->handle;
	assert_ok(dconn_region_revoke(list.areas[0]->region, CALLER));
	assert_int_equal(list_call(&list, SCATTER, members, MEMBERS), DCONN_EDENIED);
	assert_memory_equal(list.statuses, refused, sizeof(refused));
	assert_true(is_zero(list.areas[0]->bytes, PAGE) && is_zero(small->bytes, PART));
	assert_memory_equal(list.areas[3]->bytes + AT, list.data[3], PART);

	list.handles[2] = list.handles[0]; /* another member's */
	assert_ok(dconn_peer_gone(list.cluster->dc[CALLER], members[3]));
	assert_ok(cluster_flush(list.cluster, CALLER, 0));
	assert_int_equal(list_call(&list, GATHER, members, MEMBERS), DCONN_ESTALE);
	assert_memory_equal(list.statuses, lost, sizeof(lost));
	assert_true(is_zero(list.data[0], PART));
	assert_null(memchr(list.data[2], 0, PART));
}

static void each_bad_list_has_its_own_error(void **state)
{
	struct list list;

	list_start(&list, state);
	for (enum verb verb = 0; verb < VERBS; verb++) {
		assert_int_equal(list_call(&list, verb, (dconn_node[]){ 0, 3, CALLER }, 3),
				 DCONN_EUNSORTED);
		assert_int_equal(list_call(&list, verb, (dconn_node[]){ 0, CALLER, CALLER }, 3),
				 DCONN_EDUPLICATE);
		assert_int_equal(list_call(&list, verb, (dconn_node[]){ 0, 3 }, 2),
				 DCONN_ENOTMEMBER);
		assert_int_equal(list_call(&list, verb, members, 0), DCONN_ENOTMEMBER);
		assert_int_equal(list_call(&list, verb, (dconn_node[]){ 0, CALLER, 5 }, 3),
				 DCONN_EINVAL);
		assert_int_equal(list_call(&list, verb, NULL, 1), DCONN_EINVAL);
	}
	for (unsigned i = 0; i < MEMBERS; i++)
		assert_true(is_zero(list.areas[i]->bytes, PAGE));
}

static int run(void)
{
	const struct CMUnitTest tests[] = {
		area_test(writes_and_reads_of_every_size_land_in_place),
		area_test(access_is_native_wherever_the_backend_keeps_the_promises),
		area_test(accesses_out_of_bounds_touch_nothing),
		area_test(a_handle_with_any_byte_wrong_is_stale),
		area_test(bad_arguments_are_refused),
		area_test(scatter_gather_and_multicast_reach_each_member),
		area_test(a_bad_entry_fails_alone),
		area_test(each_bad_list_has_its_own_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(void)
{
	return cluster_for_each_backend(run);
}
