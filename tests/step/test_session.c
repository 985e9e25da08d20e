/* Two ends of a session, on a transport whose frames the test delivers or loses one by one. */
#include <errno.h>

#include "../unit/unit.h"
#include "rpc/session.h"
#include "util/must.h"

#define MESSAGES 6  /* each way */
#define LARGE 10000 /* a message of this size gets an acknowledgement of its own */
#define NEVER UINT32_MAX

struct frame {
	STAILQ_ENTRY(frame) in_order;
	enum rpc_frame type;
	size_t size;
	uint8_t body[];
};

struct end {
	struct session session;
	struct rpc_connection connection;
	STAILQ_HEAD(, frame) in_flight; /* from this end */
	uint32_t sent, received, unsent;
	unsigned breaks, closes;
};

static struct end ends[2];

static void fake_send(struct rpc_connection *connection, enum rpc_frame type, struct bytes body)
{
	struct frame *frame = must(malloc(sizeof(*frame) + body.size));

	*frame = (struct frame){ .type = type, .size = body.size };
	memcpy(frame->body, body.data, body.size);
	STAILQ_INSERT_TAIL(&CONTAINER_OF(connection, struct end, connection)->in_flight, frame,
			   in_order);
}

static bool fake_is_flushed(const struct rpc_connection *connection)
{
	return STAILQ_EMPTY(&CONTAINER_OF(connection, struct end, connection)->in_flight);
}

static void lose_frames(struct end *from)
{
	for (struct frame *frame = STAILQ_FIRST(&from->in_flight), *next; frame; frame = next) {
		next = STAILQ_NEXT(frame, in_order);
		free(frame);
	}
	STAILQ_INIT(&from->in_flight);
}

static void fake_close(struct rpc_connection *connection)
{
	struct end *end = CONTAINER_OF(connection, struct end, connection);

	end->closes++;
	lose_frames(end);
}

static const struct rpc_transport fake_transport = { .send = fake_send,
						     .is_flushed = fake_is_flushed,
						     .close = fake_close };

/* Each message begins with its count, so every test checks for a loss or a repeat. */
static void on_message(struct session *session, struct rpc_message *message)
{
	assert_int_equal(load_u32(message->body.data),
			 CONTAINER_OF(session, struct end, session)->received++);
}

static void on_broken(struct session *session, int error)
{
	assert_int_equal(error, ECONNRESET);
	CONTAINER_OF(session, struct end, session)->breaks++;
}

static int set_up(void **state)
{
	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		ends[i] = (struct end){ { on_message, .on_broken = on_broken },
					.connection.transport = &fake_transport };
		STAILQ_INIT(&ends[i].in_flight);
	}
	return 0;
}

static int tear_down(void **state)
{
	session_close(&ends[0].session, NULL);
	session_close(&ends[1].session, NULL);
	return 0;
}

static void attach(void)
{
	session_attach(&ends[0].session, &ends[0].connection);
	session_attach(&ends[1].session, &ends[1].connection);
}

static void cut(struct end *end)
{
	lose_frames(end);
	end->connection.on_closed(&end->connection, ECONNRESET);
}

static enum rpc_status send_sized(struct end *from, enum rpc_kind kind, size_t size)
{
	uint8_t *body = must(calloc(size, 1));
	enum rpc_status status;

	store_u32(body, from->sent);
	status = session_send(&from->session,
			      &(struct rpc_message){ kind, .from.id = kind != RPC_NOTIFICATION,
						     .topic = "", .body = { body, size } });
	from->sent += status == RPC_OK;
	free(body);
	return status;
}

static void send_small(struct end *from)
{
	assert_ok(send_sized(from, RPC_NOTIFICATION, sizeof(uint32_t)));
}

/* False if no frame was on its way. */
static bool deliver(struct end *from)
{
	struct rpc_connection *to = &ends[from == ends].connection;
	struct frame *frame = STAILQ_FIRST(&from->in_flight);

	if (!frame)
		return false;
	STAILQ_REMOVE_HEAD(&from->in_flight, in_order);
	assert_true(to->on_frame(to, frame->type,
				 &(struct reader){ .rest = { frame->body, frame->size } }));
	free(frame);
	return true;
}

static void deliver_all(void)
{
	while (deliver(&ends[0]) || deliver(&ends[1]))
		continue;
}

/*
 * Both ends talk, and the connection breaks once so many frames have arrived. Only the ends whose
 * bit is in `noticing` see it close. Returns how many frames arrived.
 */
static uint32_t converse(uint32_t first_break, uint32_t second_break, unsigned noticing)
{
	uint32_t frames = 0;

	attach();
	for (unsigned turn = 0; ends[1].sent < MESSAGES || !session_is_flushed(&ends[0].session) ||
				!session_is_flushed(&ends[1].session);
	     turn++) {
		struct end *end = &ends[turn % 2];

		while (end->sent < MESSAGES && end->sent < turn + 2)
			assert_ok(send_sized(end, RPC_NOTIFICATION,
					     end->sent % 3 ? sizeof(uint32_t) : LARGE));
		if (!deliver(end))
			continue;
		frames++;
		if (frames != first_break && frames != second_break)
			continue;
		for (unsigned i = 0; i < COUNT_OF(ends); i++)
			if (noticing & 1U << i)
				cut(&ends[i]);
		attach();
	}
	assert_int_equal(ends[0].received, MESSAGES);
	assert_int_equal(ends[1].received, MESSAGES);
	tear_down(NULL);
	set_up(NULL);
	return frames;
}

static void one_or_two_breaks_after_any_frame_lose_and_repeat_nothing(void **state)
{
	const uint32_t frames = converse(NEVER, NEVER, 0);

	assert_true(frames > 2 * MESSAGES); /* some are acknowledgements */
	for (unsigned noticing = 0; noticing < 4; noticing++) {
		for (uint32_t first = 1; first <= frames; first++) {
			const uint32_t with_replay = converse(first, NEVER, noticing);

			for (uint32_t second = first + 1; second <= with_replay; second++)
				converse(first, second, noticing);
		}
	}
}

static void messages_wait_for_a_connection(void **state)
{
	send_small(&ends[0]);
	assert_false(session_is_flushed(&ends[0].session));
	attach();
	cut(&ends[0]);
	assert_int_equal(ends[0].breaks, 1);
	send_small(&ends[0]);
	assert_false(deliver(&ends[0]));
	attach();
	assert_int_equal(ends[1].closes, 1);
	assert_int_equal(ends[1].breaks, 0);
	deliver_all();
	assert_int_equal(ends[1].received, 2);
	assert_true(session_is_flushed(&ends[0].session));
}

static void a_small_message_is_acknowledged_only_by_the_next_one_back(void **state)
{
	attach();
	send_small(&ends[0]);
	assert_true(deliver(&ends[0]));
	assert_false(deliver(&ends[1]));
	assert_true(ends[0].session.kept_bytes > 0);
	send_small(&ends[1]);
	deliver_all();
	assert_int_equal(ends[0].session.kept_bytes, 0);
}

static void a_sender_keeps_little_for_a_peer_that_only_reads(void **state)
{
	attach();
	for (unsigned i = 0; i < 2000; i++) {
		send_small(&ends[0]);
		deliver_all();
		assert_in_range(ends[0].session.kept_bytes, 0, 2 * LARGE);
	}
}

static void a_full_queue_refuses_requests_first_and_recovers(void **state)
{
	const size_t size = 1 << 20;

	for (size_t i = 0; i < SESSION_MAX_FOR_REQUESTS / size; i++)
		assert_ok(send_sized(&ends[0], RPC_REQUEST, size));
	assert_int_equal(send_sized(&ends[0], RPC_REQUEST, LARGE), RPC_NO_ROOM);
	assert_ok(send_sized(&ends[0], RPC_REPLY, LARGE));
	ends[0].session.kept_bytes += SESSION_MAX_KEPT; /* in place of filling that much memory */
	for (enum rpc_kind kind = 0; kind < RPC_KINDS; kind++)
		assert_int_equal(send_sized(&ends[0], kind, LARGE), RPC_NO_ROOM);
	ends[0].session.kept_bytes -= SESSION_MAX_KEPT;
	attach();
	deliver_all();
	assert_ok(send_sized(&ends[0], RPC_REQUEST, LARGE));
	deliver_all();
	assert_int_equal(ends[1].received, ends[0].sent);
}

static void on_unsent(struct session *session, const struct rpc_message *message)
{
	assert_int_equal(load_u32(message->body.data), ++ends[0].unsent);
}

static void closing_hands_back_only_what_never_left(void **state)
{
	attach();
	send_small(&ends[0]);
	cut(&ends[0]);
	send_small(&ends[0]);
	send_small(&ends[0]);
	session_close(&ends[0].session, on_unsent);
	assert_int_equal(ends[0].unsent, 2);
	assert_int_equal(ends[0].session.kept_bytes, 0);
}

static bool takes(enum rpc_frame type, uint64_t acknowledged, uint64_t number, size_t cut_off)
{
	static const uint8_t count[sizeof(uint32_t)];
	struct writer frame = { 0 };
	struct reader body;
	bool is_taken;

	write_u64(&frame, acknowledged);
	write_u64(&frame, number);
	rpc_message_write(&(struct rpc_message){ .topic = "", .body = { count, sizeof(count) } },
			  &frame);
	body = reader_of(writer_bytes(&frame));
	body.rest.size -= cut_off;
	is_taken = session_on_frame(&ends[0].connection, type, &body);
	writer_free(&frame);
	return is_taken;
}

static void a_frame_that_cannot_be_true_closes_the_connection(void **state)
{
	attach();
	send_small(&ends[0]);
	assert_false(takes(RPC_FRAME_MESSAGE, 0, 1, 0)); /* a gap */
	assert_false(takes(RPC_FRAME_MESSAGE, 2, 0, 0)); /* more than was sent */
	assert_false(takes(RPC_FRAME_ACK, 2, 0, 0));
	assert_false(takes(RPC_FRAME_WELCOME, 0, 0, 0));
	assert_false(takes(RPC_FRAME_MESSAGE, 0, 0, 2 * sizeof(uint32_t)));
	assert_int_equal(ends[0].received, 0);
	assert_true(takes(RPC_FRAME_MESSAGE, 1, 0, 0));
	assert_int_equal(ends[0].received, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_or_two_breaks_after_any_frame_lose_and_repeat_nothing),
		TEST(messages_wait_for_a_connection),
		TEST(a_small_message_is_acknowledged_only_by_the_next_one_back),
		TEST(a_sender_keeps_little_for_a_peer_that_only_reads),
		TEST(a_full_queue_refuses_requests_first_and_recovers),
		TEST(closing_hands_back_only_what_never_left),
		TEST(a_frame_that_cannot_be_true_closes_the_connection),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
