/* Requests and replies among three endpoints. The test delivers each message by hand. */
#include <event2/event.h>

#include "../unit/unit.h"
#include "rpc/rpc.h"

#define TOPIC "topic"
#define MOST_SENT 16
#define CALLER OWN_AGENT(0)
#define SERVER OWN_AGENT(1)

struct endpoint_under_test {
	struct rpc rpc;
	enum rpc_status route_status;
	struct writer sent[MOST_SENT]; /* the first so many, in their form on the wire */
	unsigned sent_count;
};

struct result {
	unsigned count;
	enum rpc_status status;
	uint32_t value; /* of the reply; 0 if it is empty */
};

static struct event_base *events;
static struct endpoint_under_test caller, forwarder, server;

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	struct endpoint_under_test *from = CONTAINER_OF(rpc, struct endpoint_under_test, rpc);

	if (from->route_status != RPC_OK)
		return from->route_status;
	if (from->sent_count < MOST_SENT)
		rpc_message_write(message, &from->sent[from->sent_count]);
	from->sent_count++;
	return RPC_OK;
}

static void open_endpoint(struct endpoint_under_test *endpoint, struct rpc_address address)
{
	*endpoint = (struct endpoint_under_test){ .route_status = RPC_OK };
	rpc_init(&endpoint->rpc, events, address, route);
}

static void close_endpoint(struct endpoint_under_test *endpoint)
{
	assert_int_equal(endpoint->rpc.call_count, 0);
	for (unsigned i = 0; i < MOST_SENT; i++)
		writer_free(&endpoint->sent[i]);
}

static int set_up(void **state)
{
	events = event_base_new();
	open_endpoint(&caller, CALLER);
	open_endpoint(&forwarder, OWN_HEAD);
	open_endpoint(&server, SERVER);
	forwarder.rpc.last_id = 100; /* so that its ids are not the caller's */
	return 0;
}

static int tear_down(void **state)
{
	close_endpoint(&caller);
	close_endpoint(&forwarder);
	close_endpoint(&server);
	assert_int_equal(event_base_loop(events, EVLOOP_NONBLOCK), 1); /* no timer is left */
	event_base_free(events);
	return 0;
}

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct result *result = context;

	*result = (struct result){ result->count + 1, status, read_u32(body) };
}

static uint32_t call(struct rpc_address to, unsigned timeout_ms, struct result *result)
{
	return rpc_call(&caller.rpc, to, TOPIC, NULL, timeout_ms, on_reply, result);
}

static struct rpc_message sent(struct endpoint_under_test *from, unsigned index, enum rpc_kind kind)
{
	struct rpc_message message;

	assert_true(index < from->sent_count);
	assert_true(rpc_message_read(&message, writer_bytes(&from->sent[index])));
	assert_int_equal(message.kind, kind);
	return message;
}

/* Has the server answer, and hands that to the endpoint next to it. */
static void answer(struct endpoint_under_test *asker, unsigned index, uint32_t value)
{
	struct writer body = { 0 };
	struct rpc_message reply;

	write_u32(&body, value);
	rpc_reply(&server.rpc, sent(asker, index, RPC_REQUEST).from, RPC_OK, &body);
	reply = sent(&server, server.sent_count - 1, RPC_REPLY);
	rpc_on_reply(&asker->rpc, &reply);
}

static void pass_reply_to_caller(unsigned index)
{
	const struct rpc_message reply = sent(&forwarder, index, RPC_REPLY);

	assert_true(rpc_address_equals(reply.to, CALLER));
	rpc_on_reply(&caller.rpc, &reply);
}

static void assert_result(struct result result, enum rpc_status status, uint32_t value)
{
	assert_int_equal(result.count, 1);
	assert_int_equal(result.status, status);
	assert_int_equal(result.value, value);
}

/* The server finds the request that it holds by this sender and topic. */
static void assert_cancels(struct endpoint_under_test *from, unsigned index, unsigned request_index)
{
	const struct rpc_message cancel = sent(from, index, RPC_CANCEL);
	const struct rpc_message request = sent(from, request_index, RPC_REQUEST);

	assert_true(rpc_sender_equals(cancel.from, request.from));
	assert_true(rpc_address_equals(cancel.to, request.to));
	assert_string_equal(cancel.topic, TOPIC);
}

static void replies_in_any_order_find_their_requests(void **state)
{
	static const unsigned order[] = { 2, 0, 3, 1 };
	struct result results[COUNT_OF(order)] = { 0 };

	for (size_t i = 0; i < COUNT_OF(order); i++)
		call(SERVER, PATIENCE_SECONDS * 1000, &results[i]);
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		assert_int_equal(results[order[i]].count, 0);
		answer(&caller, order[i], 10 + order[i]);
		assert_result(results[order[i]], RPC_OK, 10 + order[i]);
	}
}

static void a_second_reply_and_a_cancel_after_the_first_change_nothing(void **state)
{
	struct result result = { 0 };
	const uint32_t id = call(SERVER, 0, &result);

	answer(&caller, 0, 1);
	answer(&caller, 0, 2);
	rpc_cancel(&caller.rpc, id, RPC_FAILED);
	assert_result(result, RPC_OK, 1);
	assert_int_equal(caller.sent_count, 1);
}

static void a_time_out_tells_the_addressee_and_a_late_reply_is_ignored(void **state)
{
	struct result hasty = { 0 }, patient = { 0 };

	call(SERVER, 1, &hasty);
	call(SERVER, 0, &patient);
	assert_int_equal(event_base_dispatch(events), 1);
	assert_cancels(&caller, 2, 0);
	answer(&caller, 0, 1);
	assert_result(hasty, RPC_TIMED_OUT, 0);
	answer(&caller, 1, 2);
	assert_result(patient, RPC_OK, 2);
}

static void a_request_that_cannot_be_sent_fails_from_the_loop(void **state)
{
	struct result result = { 0 };

	caller.route_status = RPC_UNREACHABLE;
	call(SERVER, PATIENCE_SECONDS * 1000, &result);
	assert_int_equal(result.count, 0);
	caller.route_status = RPC_OK;
	assert_int_equal(event_base_dispatch(events), 1);
	assert_result(result, RPC_UNREACHABLE, 0);
	assert_int_equal(caller.sent_count, 0);
}

static void a_notification_gets_no_reply(void **state)
{
	rpc_notify(&caller.rpc, SERVER, TOPIC, NULL);
	rpc_forward(&forwarder.rpc, sent(&caller, 0, RPC_NOTIFICATION));
	assert_true(rpc_address_equals(sent(&forwarder, 0, RPC_NOTIFICATION).from.address, CALLER));
	rpc_reply(&server.rpc, sent(&forwarder, 0, RPC_NOTIFICATION).from, RPC_OK, NULL);
	assert_int_equal(server.sent_count, 0);
}

static void a_cancel_passes_a_forwarder_and_ends_only_its_own_request(void **state)
{
	struct result kept = { 0 }, cancelled = { 0 };

	call(SERVER, 0, &kept);
	rpc_cancel(&caller.rpc, call(SERVER, 0, &cancelled), RPC_LOST);
	assert_cancels(&caller, 2, 1);
	rpc_forward(&forwarder.rpc, sent(&caller, 0, RPC_REQUEST));
	rpc_forward(&forwarder.rpc, sent(&caller, 1, RPC_REQUEST));
	rpc_forward(&forwarder.rpc, sent(&caller, 2, RPC_CANCEL));
	assert_cancels(&forwarder, 2, 1);
	assert_int_equal(forwarder.rpc.call_count, 1);
	answer(&forwarder, 1, 1);
	answer(&forwarder, 0, 2);
	for (unsigned i = 3; i < forwarder.sent_count; i++)
		pass_reply_to_caller(i);
	assert_result(cancelled, RPC_LOST, 0);
	assert_result(kept, RPC_OK, 2);
}

static void a_cancel_that_crosses_the_reply_goes_no_further(void **state)
{
	struct result result = { 0 };

	rpc_cancel(&caller.rpc, call(SERVER, 0, &result), RPC_TIMED_OUT);
	rpc_forward(&forwarder.rpc, sent(&caller, 0, RPC_REQUEST));
	answer(&forwarder, 0, 1);
	rpc_forward(&forwarder.rpc, sent(&caller, 1, RPC_CANCEL));
	assert_int_equal(forwarder.sent_count, 2);
	pass_reply_to_caller(1);
	assert_result(result, RPC_TIMED_OUT, 0);
}

static void a_forwarder_answers_for_an_addressee_that_has_gone(void **state)
{
	struct result result = { 0 };

	call(SERVER, 0, &result);
	rpc_forward(&forwarder.rpc, sent(&caller, 0, RPC_REQUEST));
	rpc_cancel_all(&forwarder.rpc, SERVER, RPC_UNREACHABLE);
	pass_reply_to_caller(1);
	assert_result(result, RPC_UNREACHABLE, 0);
}

static void cancel_all_ends_the_requests_that_match(void **state)
{
	const struct rpc_address to[] = { { 1, 0 }, { 1, 0 },  { 1, 1 },
					  { 2, 0 }, ROOT_HEAD, DIRECT_AGENT(0) };
	const struct {
		struct rpc_address pattern;
		size_t ended; /* so many of those, from the first */
	} rounds[] = { { { 3, RPC_ALL }, 0 }, { { 1, 0 }, 2 },    { { 1, RPC_ALL }, 3 },
		       { { RPC_ALL, 0 }, 4 }, { EVERY_AGENT, 5 }, { DIRECT_AGENT(RPC_ALL), 6 } };
	struct result results[COUNT_OF(to)] = { 0 };

	for (size_t i = 0; i < COUNT_OF(to); i++)
		call(to[i], 0, &results[i]);
	for (size_t round = 0; round < COUNT_OF(rounds); round++) {
		rpc_cancel_all(&caller.rpc, rounds[round].pattern, RPC_LOST);
		for (size_t i = 0; i < COUNT_OF(to); i++)
			assert_int_equal(results[i].count, i < rounds[round].ended);
	}
	for (unsigned i = 0; i < COUNT_OF(to); i++) {
		assert_result(results[i], RPC_LOST, 0);
		assert_cancels(&caller, (unsigned)COUNT_OF(to) + i, i);
	}
}

static void ids_wrap_around_0_and_open_requests(void **state)
{
	struct result results[3] = { 0 };

	assert_int_equal(call(SERVER, 0, &results[0]), 1);
	caller.rpc.last_id = UINT32_MAX - 1;
	assert_int_equal(call(SERVER, 0, &results[1]), UINT32_MAX);
	assert_int_equal(call(SERVER, 0, &results[2]), 2);
	for (unsigned i = 0; i < COUNT_OF(results); i++) {
		answer(&caller, i, 10 + i);
		assert_result(results[i], RPC_OK, 10 + i);
	}
}

static void a_request_beyond_the_limit_fails_until_one_has_ended(void **state)
{
	struct result within = { 0 }, beyond = { 0 };

	for (uint32_t i = 0; i < RPC_MAX_CALLS; i++)
		call(SERVER, 0, &within);
	call(SERVER, 0, &beyond);
	assert_int_equal(event_base_dispatch(events), 1);
	assert_result(beyond, RPC_NO_ROOM, 0);
	assert_int_equal(caller.sent_count, RPC_MAX_CALLS);
	answer(&caller, 0, 1);
	call(SERVER, 0, &within);
	assert_int_equal(caller.sent_count, RPC_MAX_CALLS + 1);
	rpc_cancel_all(&caller.rpc, SERVER, RPC_UNREACHABLE);
	assert_int_equal(within.count, RPC_MAX_CALLS + 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(replies_in_any_order_find_their_requests),
		TEST(a_second_reply_and_a_cancel_after_the_first_change_nothing),
		TEST(a_time_out_tells_the_addressee_and_a_late_reply_is_ignored),
		TEST(a_request_that_cannot_be_sent_fails_from_the_loop),
		TEST(a_notification_gets_no_reply),
		TEST(a_cancel_passes_a_forwarder_and_ends_only_its_own_request),
		TEST(a_cancel_that_crosses_the_reply_goes_no_further),
		TEST(a_forwarder_answers_for_an_addressee_that_has_gone),
		TEST(cancel_all_ends_the_requests_that_match),
		TEST(ids_wrap_around_0_and_open_requests),
		TEST(a_request_beyond_the_limit_fails_until_one_has_ended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
