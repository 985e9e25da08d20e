/* What a log or a watch makes of bytes from a peer. */
#include <sodium.h>

#include "lib/heartbeat/lease.h"
#include "lib/replog/batch.h"
#include "lib/replog/message.h"
#include "unit.h"

#define BYTES(text) ((struct bytes){ (const uint8_t *)(text), sizeof(text) - 1 })
/* A record of one byte. */
#define RECORD(letter) "\0\0\0\1" letter

static void expect_store(const struct store *store, uint64_t term, const char *letters)
{
	assert_int_equal(store->extent.term, term);
	assert_int_equal(store->extent.length, strlen(letters));
	for (uint32_t i = 0; letters[i]; i++) {
		assert_int_equal(store_entry(store, i).size, 1);
		assert_int_equal(*store_entry(store, i).data, letters[i]);
	}
}

static void a_splice_replaces_only_what_is_not_committed(void **state)
{
	struct store store;

	assert_true(store_init(&store, 4));
	assert_true(store_splice(&store, 1, 0, BYTES(RECORD("a") RECORD("b") RECORD("c"))));
	store_commit(&store, 1);
	assert_true(store_splice(&store, 2, 0, BYTES(RECORD("x") RECORD("y"))));
	expect_store(&store, 2, "ay");
	store_commit(&store, 9);
	store_commit(&store, 0);
	assert_int_equal(store.extent.committed, 2);
	store_free(&store);
}

static void a_bad_splice_changes_nothing(void **state)
{
	uint8_t large[MOST_RECORD_SIZE + 1] = { 0 };
	struct store store;

	store_u32(large, DCONN_MAX_ENTRY + 1);
	assert_true(store_init(&store, 4));
	assert_true(store_splice(&store, 1, 0, BYTES(RECORD("a") RECORD("b") RECORD("c"))));
	store_commit(&store, 2);
	assert_false(store_splice(&store, 2, 4, BYTES("")));
	assert_false(store_splice(&store, 2, UINT32_MAX, BYTES(RECORD("x"))));
	assert_false(store_splice(&store, 2, 3, BYTES(RECORD("x") RECORD("y"))));
	assert_false(store_splice(&store, 2, 0, BYTES(RECORD("a"))));
	assert_false(store_splice(&store, 2, 2, BYTES(RECORD("x") "\0\0")));
	assert_false(store_splice(&store, 2, 2, BYTES(RECORD("x") RECORD(""))));
	assert_false(store_splice(&store, 2, 2, (struct bytes){ large, sizeof(large) }));
	expect_store(&store, 1, "abc");
	store_free(&store);
}

static void a_batch_counts_only_when_whole_and_of_this_grant(void **state)
{
	const struct batch batch = { 7, 3, BYTES(RECORD("a") RECORD("b")) };
	uint8_t bytes[BATCH_HEADER_SIZE + 10];
	const struct bytes whole = { bytes, sizeof(bytes) };
	struct batch found;

	batch_encode(&batch, bytes);
	assert_false(batch_decode(whole, 8, &found));
	for (size_t i = 0; i < sizeof(bytes); i++) {
		assert_false(batch_decode((struct bytes){ bytes, i }, 7, &found));
		bytes[i] ^= 1;
		assert_false(batch_decode(whole, 7, &found));
		bytes[i] ^= 1;
	}
	assert_true(batch_decode(whole, 7, &found));
	assert_int_equal(found.from, 3);
	assert_int_equal(found.records.size, 10);
	assert_memory_equal(found.records.data, batch.records.data, 10);
}

/* Also checks that it is refused if cut short. *from is set if it is accepted. */
static bool is_accepted(struct log_msg memo, uint32_t *from)
{
	struct writer writer = { 0 };
	struct log_msg found;

	log_msg_encode(&memo, &writer);
	const struct bytes bytes = writer_bytes(&writer);

	for (size_t size = 0; size < bytes.size; size++)
		assert_false(log_msg_decode((struct bytes){ bytes.data, size }, &found));
	const bool accepted = log_msg_decode(bytes, &found);

	if (accepted)
		*from = found.from;
	writer_free(&writer);
	return accepted;
}

static void a_memo_must_be_coherent(void **state)
{
	const struct log_msg good = { .log.capacity = 8,
				      .kind = LOG_MSG_GRANT,
				      .term = 5,
				      .extent = { 4, 3, 1 },
				      .records = BYTES(RECORD("a")) };
	struct log_msg bad[9];
	uint32_t from = 0;

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		bad[i] = good;
	bad[0].kind = LOG_MSG_KINDS;
	bad[1].candidacy = CANDIDACIES;
	bad[2].term = UINT64_MAX;
	bad[3].extent.term = 6;
	bad[4].extent.length = 9;
	bad[5].extent.committed = 4;
	bad[6].extent = (struct extent){ 0 };
	bad[7].records.size--;
	bad[8].log.capacity = DCONN_MAX_CAPACITY + 1;
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_false(is_accepted(bad[i], &from));
	assert_true(is_accepted(good, &from));
	assert_int_equal(from, 2);
}

static bool lease_is_accepted(uint32_t kind, uint32_t round_ms, size_t size)
{
	uint8_t bytes[64] = { 0 };
	struct lease lease;

	store_u32(bytes, kind);
	store_u32(bytes + sizeof(kind), round_ms);
	return lease_decode((struct bytes){ bytes, size }, &lease);
}

static void a_lease_needs_its_size_a_kind_and_a_round(void **state)
{
	for (size_t size = 0; size <= 64; size++)
		assert_int_equal(lease_is_accepted(LEASE_REQUEST, 1, size), size == 40);
	assert_false(lease_is_accepted(LEASE_KINDS, 1, 40));
	assert_false(lease_is_accepted(LEASE_REQUEST, 0, 40));
	assert_false(lease_is_accepted(LEASE_REQUEST, MOST_ROUND_MS + 1, 40));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_splice_replaces_only_what_is_not_committed),
		cmocka_unit_test(a_bad_splice_changes_nothing),
		cmocka_unit_test(a_batch_counts_only_when_whole_and_of_this_grant),
		cmocka_unit_test(a_memo_must_be_coherent),
		cmocka_unit_test(a_lease_needs_its_size_a_kind_and_a_round),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
