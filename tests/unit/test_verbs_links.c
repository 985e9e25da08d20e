/* The verbs backend's links: how they begin and end, their flow control, and remote access. */
#include "../../plugins/verbs/work.h"
#include "cluster.h"
#include "verbs_ends.h"

#define WINDOW_SIZE (5 * CHUNK_SIZE + 11)

static void expect_no_dial(struct end *end, struct address address, const char *reason)
{
	uint8_t bytes[ADDRESS_SIZE];
	struct dconn_error error;

	address_encode(&address, bytes);
	assert_null(dconn_backend.dial(end->transport, bytes, sizeof(bytes), &error));
	assert_contains(error.text, reason);
	assert_true(LIST_EMPTY(&end->transport->links));
}

static void a_dial_out_of_reach_fails_at_once(void **state)
{
	struct end *end = ends_open();
	struct address address = end->transport->address;

	address.fabric = IBV_GID_TYPE_IB;
	expect_no_dial(end, address, "it is on InfiniBand");
	address.reads = 0;
	expect_no_dial(end, address, "malformed");
}

static void a_stranger_gets_nothing_and_a_request_is_repeated(void **state)
{
	struct end *a = ends_open(), *b = ends_open();

	b->suspicious = true;
	ends_dial(a, b, 0);
	ends_send(a, 0, 100);
	assert_soon(b->refusals >= 2);
	assert_true(LIST_EMPTY(&b->transport->links));
	assert_int_equal(ends_link(a, 0)->phase, LINK_DIALLING);
	b->suspicious = false;
	assert_soon(b->frames == 1);
}

static void repeated_requests_make_one_link(void **state)
{
	struct end *a = ends_open(), *b = ends_open();

	b->stopped = true;
	ends_dial(a, b, 0);
	const unsigned first = ends_link(a, 0)->repeat_ms;

	assert_soon(ends_link(a, 0)->repeat_ms > 2 * first);
	b->stopped = false;
	ends_send(a, 0, 100);
	assert_soon(b->frames == 1);
	assert_null(LIST_NEXT(LIST_FIRST(&b->transport->links), among_all));
}

static void a_greeting_out_of_place_drops_the_dialler(void **state)
{
	struct end *a = ends_open(), *b = ends_open(), *late = ends_open();

	ends_connect(a, b, 0);
	ends_dial(late, b, 0);
	assert_soon(late->drops == 1);
	assert_true(late->reached);
	assert_int_equal(a->drops + b->drops, 0);
}

static void the_manager_outlives_an_error(void **state)
{
	struct end *a = ends_open(), *b = ends_open();

	reliable_halt(a->transport->manager.qp);
	ends_connect(a, b, 0);
}

static void an_idle_end_hears_of_a_hang_up_and_a_close(void **state)
{
	struct end *a = ends_open(), *b = ends_open();

	for (unsigned number = 0; number < 3; number++)
		ends_connect(a, b, number);
	ends_hang_up(a, 0);
	assert_soon(b->drops == 1);
	ends_hang_up(b, 1);
	assert_soon(a->drops == 1);
	ends_close(a);
	assert_soon(b->drops == 2);
	assert_true(b->reached);
	assert_string_equal(b->why.text, "192.0.2.1: closed by the peer");
	assert_soon(LIST_EMPTY(&b->transport->links));
}

static void a_receipt_sent_just_before_a_close_arrives(void **state)
{
	struct end *a = ends_open(), *b = ends_open();

	ends_connect(a, b, 0);
	for (unsigned i = 0; i < MOST_CREDITS; i++)
		ends_send(a, 0, 0);
	ends_close(a);
	assert_soon(b->drops == 1);
	assert_int_equal(b->frames, MOST_CREDITS);
}

static bool has_all_buffers(const struct end *end)
{
	const struct pool *pools = end->transport->pools;

	return pools[POOL_SEND].spare_count == SEND_BUFFERS &&
	       pools[POOL_CHUNKS].spare_count == CHUNKS;
}

/* The stopped end gets more packets than it has buffers, and more offers than there are chunks. */
static void a_stopped_peer_holds_up_no_other(void **state)
{
	struct end *a = ends_open(), *stopped = ends_open(), *other = ends_open();
	const unsigned links = CHUNKS, frames = MOST_CREDITS + 5;

	for (unsigned number = 0; number < links; number++)
		ends_connect(a, stopped, number);
	stopped->stopped = true;
	for (unsigned number = 0; number < links; number++)
		for (unsigned i = 0; i < frames; i++)
			ends_send(a, number, i ? i : 2 * CHUNK_SIZE);
	ends_connect(a, other, links);
	ends_send(a, links, 3 * CHUNK_SIZE);
	ends_send(other, links, 3 * CHUNK_SIZE);
	assert_soon(other->frames == 1 && a->frames == 1);

	stopped->stopped = false;
	assert_soon(stopped->frames == links * frames);
	assert_soon(has_all_buffers(a) && has_all_buffers(stopped));
	assert_int_equal(a->drops + stopped->drops, 0);
}

static void a_link_that_ends_in_mid_frame_gives_its_buffers_back(void **state)
{
	struct end *a = ends_open(), *b = ends_open();

	ends_connect(a, b, 0);
	ends_send(a, 0, 20 * CHUNK_SIZE);
	ends_send(b, 0, 20 * CHUNK_SIZE);
	assert_soon(ends_link(b, 0)->inbox.current);
	reliable_halt(ends_link(a, 0)->qp);
	assert_soon(a->drops == 1 && b->drops == 1);
	assert_soon(has_all_buffers(a) && has_all_buffers(b));
}

struct raw_packet {
	bool in_frame; /* it follows the start of a frame of 100 bytes */
	uint8_t prefix[PACKET_PREFIX];
	uint32_t number; /* the first of its body */
	size_t size;
};

static void send_raw(struct link *link, struct raw_packet raw)
{
	struct buffer *packet = work_take(link, FOR_PACKET, raw.size);

	memset(packet->bytes, 0, PACKET_SIZE);
	memcpy(packet->bytes, raw.prefix, PACKET_PREFIX);
	store_u32(packet->bytes + PACKET_PREFIX, raw.number);
	work_send(packet);
}

static void a_malformed_packet_drops_its_link(void **state)
{
	const size_t start_size = PACKET_PREFIX + FRAME_PREFIX;
	const struct raw_packet start = { false, { PACKET_FRAME }, 100, start_size };
	const struct raw_packet malformed[] = {
		{ false, { PACKET_COUNTS }, 0, PACKET_PREFIX - 1 },
		{ false, { PACKET_GOODBYE + 1 }, 0, PACKET_PREFIX },
		{ false, { PACKET_COUNTS, [AT_CREDITS] = 1 }, 0, PACKET_PREFIX },
		{ false, { PACKET_COUNTS, [AT_PULLED] = 1 }, 0, PACKET_PREFIX },
		{ false, { PACKET_FRAME }, 0, start_size - 1 },
		{ false, { PACKET_FRAME }, 0, start_size + 1 },
		{ false, { PACKET_FRAME }, DCONN_MAX_PAYLOAD + 1, start_size },
		{ false, { PACKET_BYTES }, 0, PACKET_PREFIX + 1 },
		{ false, { PACKET_OFFER }, 1, PACKET_PREFIX + OFFER_SIZE },
		{ true, { PACKET_FRAME }, 100, start_size },
		{ true, { PACKET_BYTES }, 0, PACKET_PREFIX + 101 },
		{ true, { PACKET_OFFER }, 101, PACKET_PREFIX + OFFER_SIZE },
		{ true, { PACKET_OFFER }, 100, PACKET_PREFIX + OFFER_SIZE - 1 },
	};
	struct end *a = ends_open(), *b = ends_open();

	for (unsigned i = 0; i < COUNT_OF(malformed); i++) {
		ends_connect(a, b, i);
		if (malformed[i].in_frame)
			send_raw(ends_link(a, i), start);
		send_raw(ends_link(a, i), malformed[i]);
		assert_soon(a->drops == i + 1 && b->drops == i + 1);
		assert_contains(b->why.text, "out of place");
	}
	assert_int_equal(b->frames, 0);
}

static struct dconn_window *expose(struct end *end, uint8_t *memory, bool writable,
				   struct dconn_key *key)
{
	struct dconn_error error;
	struct dconn_window *window =
		dconn_backend.expose(end->transport, memory, WINDOW_SIZE, writable, key, &error);

	if (!window)
		fail_msg("%s", error.text);
	return window;
}

/* Returns the local bytes, for the caller to release. */
static struct dconn_blob *start_access(struct end *end, unsigned number, bool write,
				       const struct dconn_key *key, size_t offset, size_t size)
{
	const struct dconn_access access = { end->accesses, write, key, offset,
					     dconn_blob_create(size) };

	for (size_t i = 0; access.local && i < size; i++)
		access.local->bytes[i] = write ? (uint8_t)(i % 251 + size) : 0;
	dconn_backend.access(end->links[number], &access);
	return access.local;
}

static void expect_access(struct end *end, unsigned number, bool write, const struct dconn_key *key,
			  const uint8_t *memory, size_t size)
{
	const unsigned before = end->accesses;
	const size_t offset = WINDOW_SIZE - size;
	struct dconn_blob *local = start_access(end, number, write, key, offset, size);

	assert_soon(end->accesses > before);
	assert_ok(memcmp(local->bytes, memory + offset, size));
	dconn_blob_release(local);
}

static void accesses_need_no_help_from_the_peer(void **state)
{
	const size_t sizes[] = { 1, 8, PACKET_SIZE, PACKET_SIZE + 1, CHUNK_SIZE + 1, WINDOW_SIZE };
	struct end *a = ends_open(), *b = ends_open();
	uint8_t *memory = pattern_create(1, WINDOW_SIZE);
	struct dconn_key key;
	struct dconn_window *window = expose(b, memory, true, &key);

	ends_connect(a, b, 0);
	b->stopped = true;
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		expect_access(a, 0, false, &key, memory, sizes[i]);
		expect_access(a, 0, true, &key, memory, sizes[i]);
	}
	dconn_backend.withdraw(window);
	free(memory);
}

static void a_refused_write_drops_its_link_alone(void **state)
{
	struct end *a = ends_open(), *b = ends_open(), *other = ends_open();
	uint8_t *memory = pattern_create(1, WINDOW_SIZE);
	struct dconn_key read_only, withdrawn, writable, confused;

	dconn_backend.withdraw(expose(b, memory, true, &withdrawn));
	struct dconn_window *windows[] = { expose(b, memory, false, &read_only),
					   expose(b, memory, true, &writable) };
	const struct dconn_key *refused[] = { &read_only, &withdrawn, &confused };

	/* As if the device had given the withdrawn window's key to the new one. */
	confused = withdrawn;
	store_place(confused.bytes, (struct place){ load_place(withdrawn.bytes).address,
						    load_place(writable.bytes).key });
	ends_connect(other, b, COUNT_OF(refused));
	for (unsigned i = 0; i < COUNT_OF(refused); i++) {
		ends_connect(a, b, i);
		dconn_blob_release(start_access(a, i, true, refused[i], 0, 8));
		assert_soon(a->drops == i + 1 && b->drops == i + 1);
		assert_true(a->reached && b->reached);
		assert_contains(a->why.text, "remote access error");
	}
	assert_int_equal(a->accesses, 0);
	assert_true(pattern_matches(memory, 1, WINDOW_SIZE));
	expect_access(other, COUNT_OF(refused), false, &read_only, memory, 100);
	expect_access(other, COUNT_OF(refused), true, &writable, memory, 100);
	for (size_t i = 0; i < COUNT_OF(windows); i++)
		dconn_backend.withdraw(windows[i]);
	free(memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ends_test(a_dial_out_of_reach_fails_at_once),
		ends_test(a_stranger_gets_nothing_and_a_request_is_repeated),
		ends_test(repeated_requests_make_one_link),
		ends_test(a_greeting_out_of_place_drops_the_dialler),
		ends_test(the_manager_outlives_an_error),
		ends_test(an_idle_end_hears_of_a_hang_up_and_a_close),
		ends_test(a_receipt_sent_just_before_a_close_arrives),
		ends_test(a_stopped_peer_holds_up_no_other),
		ends_test(a_link_that_ends_in_mid_frame_gives_its_buffers_back),
		ends_test(a_malformed_packet_drops_its_link),
		ends_test(accesses_need_no_help_from_the_peer),
		ends_test(a_refused_write_drops_its_link_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
