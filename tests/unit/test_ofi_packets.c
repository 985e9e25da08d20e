/* The ofi backend's packets, which anyone can send to its endpoint. */
#include "../../plugins/ofi/packet.h"
#include "unit.h"

static const uint8_t header[DCONN_HEADER_SIZE] = { 1, 2, 3, [DCONN_HEADER_SIZE - 1] = 4 };
static uint8_t payload[PACKET_MAX_PAYLOAD], wire[PACKET_MAX_SIZE + 1];

static size_t encode(struct packet packet)
{
	packet.from = UINT64_C(0x0102030405060708);
	packet.number = UINT64_MAX;
	packet.seen = UINT64_C(5) << 32;
	packet.header = header;
	return packet_encode(&packet, wire);
}

static bool decodes(size_t size)
{
	struct packet packet;

	return packet_decode((struct bytes){ wire, size }, &packet);
}

static struct packet pass(struct packet sent)
{
	struct packet got;

	assert_true(packet_decode((struct bytes){ wire, encode(sent) }, &got));
	assert_int_equal(got.kind, sent.kind);
	assert_int_equal(got.from, UINT64_C(0x0102030405060708));
	assert_int_equal(got.number, UINT64_MAX);
	assert_int_equal(got.seen, UINT64_C(5) << 32);
	return got;
}

static void each_kind_comes_through(void **state)
{
	struct packet got;

	memset(payload, 'p', sizeof(payload));
	got = pass((struct packet){ PACKET_FRAME, .payload = { payload, sizeof(payload) } });
	assert_memory_equal(got.header, header, sizeof(header));
	assert_int_equal(got.payload.size, sizeof(payload));
	assert_memory_equal(got.payload.data, payload, sizeof(payload));

	got = pass((struct packet){ PACKET_OFFER, .payload.size = DCONN_MAX_PAYLOAD,
				    .place = { UINT64_MAX - 1, UINT64_MAX - 2 } });
	assert_memory_equal(got.header, header, sizeof(header));
	assert_int_equal(got.payload.size, DCONN_MAX_PAYLOAD);
	assert_int_equal(got.place.address, UINT64_MAX - 1);
	assert_int_equal(got.place.key, UINT64_MAX - 2);

	got = pass((struct packet){ PACKET_ANSWER, .asked = 7, .taken = 8 });
	assert_null(got.header);
	assert_int_equal(got.asked, 7);
	assert_int_equal(got.taken, 8);
	assert_null(pass((struct packet){ .kind = PACKET_QUERY }).header);
}

static void a_wrong_length_is_refused(void **state)
{
	static const struct packet packets[] = {
		{ .kind = PACKET_FRAME },
		{ .kind = PACKET_OFFER, .payload.size = 1 << 20 },
		{ .kind = PACKET_QUERY },
		{ .kind = PACKET_ANSWER },
	};

	for (size_t i = 0; i < COUNT_OF(packets); i++) {
		const size_t size = encode(packets[i]);

		for (size_t less = 0; less < size; less++)
			assert_false(decodes(less));
		assert_true(decodes(size));
		assert_int_equal(decodes(size + 1), packets[i].kind == PACKET_FRAME);
		assert_false(decodes(PACKET_MAX_SIZE + 1));
	}
}

static void an_offer_of_a_wrong_size_is_refused(void **state)
{
	static const size_t sizes[] = { 0, PACKET_MAX_PAYLOAD, DCONN_MAX_PAYLOAD + 1, UINT32_MAX };

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		assert_false(
			decodes(encode((struct packet){ PACKET_OFFER, .payload.size = sizes[i] })));
}

static void an_unknown_kind_is_refused(void **state)
{
	for (unsigned kind = PACKET_ANSWER + 1; kind <= UINT8_MAX; kind++) {
		wire[0] = kind;
		for (size_t size = 0; size < 100; size++)
			assert_false(decodes(size));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_comes_through),
		cmocka_unit_test(a_wrong_length_is_refused),
		cmocka_unit_test(an_offer_of_a_wrong_size_is_refused),
		cmocka_unit_test(an_unknown_kind_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
