/* The rows of the wire-up's table, one at a time. test_orders.c plays them against each other. */
#include "unit.h"

#include "lib/wireup/wireup.h"

#define REQUESTED 5 /* our attempt, in every phase */
#define KNOWN 7     /* the peer's latest that we know */

static struct wireup in_phase(enum wireup_phase phase, bool one_sided, bool outranks)
{
	return (struct wireup){
		.phase = phase,
		.route.one_sided = one_sided,
		.outranks = outranks,
		.mine = REQUESTED,
		.theirs = KNOWN,
	};
}

static struct wireup_step expect(struct wireup state, struct wireup_event event,
				 enum wireup_phase phase, unsigned actions)
{
	const struct wireup_step step = wireup_transition(state, event);

	assert_int_equal(step.next.phase, phase);
	assert_int_equal(step.actions, actions);
	return step;
}

static const struct wireup_event want = { .kind = WIREUP_WANT, .pending = true };
static const struct wireup_event request = { .kind = WIREUP_REQUEST, .theirs = KNOWN + 1 };
static const struct wireup_event one_sided_request = { WIREUP_REQUEST, KNOWN + 1,
						       .route.one_sided = true };
static const struct wireup_event reply = { WIREUP_REPLY, KNOWN + 1, REQUESTED, .pending = true };
static const struct wireup_event drop = { .kind = WIREUP_DROPPED, .pending = true };

static void the_first_send_makes_one_request(void **state)
{
	const struct wireup_step step = expect(in_phase(WIREUP_INIT, false, false), want,
					       WIREUP_EP_SENT, WIREUP_SEND_REQUEST);

	assert_int_equal(step.next.mine, REQUESTED + 1);
	expect(step.next, want, WIREUP_EP_SENT, 0);
}

static void a_request_is_dialled_and_the_ack_connects(void **state)
{
	for (int one_sided = 0; one_sided < 2; one_sided++) {
		const struct wireup_step step =
			expect(in_phase(WIREUP_INIT, one_sided, false), request, WIREUP_GREETED,
			       WIREUP_DIAL | WIREUP_SEND_REPLY);
		const struct wireup_event ack = { WIREUP_ACK, KNOWN + 1, step.next.mine,
						  .pending = false };

		expect(step.next, ack, WIREUP_CONNECTED, WIREUP_REPLAY);
	}
}

static void a_reply_is_adopted_or_dialled(void **state)
{
	expect(in_phase(WIREUP_EP_SENT, false, false), reply, WIREUP_CONNECTED,
	       WIREUP_ADOPT | WIREUP_SEND_ACK | WIREUP_REPLAY);
	expect(in_phase(WIREUP_EP_SENT, true, false), reply, WIREUP_CONNECTED,
	       WIREUP_DIAL | WIREUP_SEND_ACK | WIREUP_REPLAY);
}

static void crossed_two_sided_the_higher_dials(void **state)
{
	expect(in_phase(WIREUP_EP_SENT, false, true), request, WIREUP_GREETED,
	       WIREUP_DIAL | WIREUP_SEND_REPLY);
	expect(in_phase(WIREUP_EP_SENT, false, false), request, WIREUP_EP_SENT, 0);
}

static void crossed_one_sided_needs_no_second_greeting(void **state)
{
	for (int outranks = 0; outranks < 2; outranks++)
		expect(in_phase(WIREUP_EP_SENT, true, outranks), one_sided_request, WIREUP_GREETED,
		       WIREUP_DIAL | WIREUP_SEND_ACK);
}

static void an_ack_that_overtakes_its_request_is_kept(void **state)
{
	const struct wireup_event ack = { WIREUP_ACK, KNOWN + 1, REQUESTED, .pending = true };
	const struct wireup_step step =
		expect(in_phase(WIREUP_EP_SENT, true, false), ack, WIREUP_EP_SENT, 0);

	expect(step.next, one_sided_request, WIREUP_CONNECTED,
	       WIREUP_DIAL | WIREUP_SEND_ACK | WIREUP_REPLAY);
}

static void a_duplicate_request_is_ignored(void **state)
{
	const struct wireup_event again = { .kind = WIREUP_REQUEST, .theirs = KNOWN };

	for (enum wireup_phase phase = WIREUP_INIT; phase <= WIREUP_FAILED; phase++)
		expect(in_phase(phase, false, true), again, phase, 0);
}

static void a_newer_request_replaces_the_link(void **state)
{
	expect(in_phase(WIREUP_CONNECTED, true, false), request, WIREUP_GREETED,
	       WIREUP_HANG_UP | WIREUP_DIAL | WIREUP_SEND_REPLY);
}

static void greetings_of_an_old_attempt_are_rejected(void **state)
{
	const struct wireup_event old_reply = { WIREUP_REPLY, KNOWN + 1, REQUESTED - 1,
						.pending = true };
	const struct wireup_event old_ack = { WIREUP_ACK, KNOWN - 1, REQUESTED, .pending = true };

	expect(in_phase(WIREUP_EP_SENT, false, false), old_reply, WIREUP_EP_SENT, WIREUP_REJECT);
	expect(in_phase(WIREUP_GREETED, true, false), old_ack, WIREUP_GREETED, WIREUP_REJECT);
}

static void a_drop_reconnects_only_for_waiting_messages(void **state)
{
	const struct wireup connected = in_phase(WIREUP_CONNECTED, false, false);
	const unsigned closing = WIREUP_HANG_UP | WIREUP_TELL_CLOSED;
	const struct wireup_step step =
		expect(connected, drop, WIREUP_EP_SENT, closing | WIREUP_SEND_REQUEST);

	assert_int_equal(step.told_mine, REQUESTED);
	assert_int_equal(step.told_theirs, KNOWN);
	assert_int_equal(step.next.mine, REQUESTED + 1);
	expect(connected, (struct wireup_event){ .kind = WIREUP_DROPPED }, WIREUP_INIT, closing);
}

static void a_failed_dial_is_final_only_for_waiting_messages(void **state)
{
	const struct wireup greeted = in_phase(WIREUP_GREETED, false, false);
	const unsigned failing = WIREUP_HANG_UP | WIREUP_TELL_FAILED;
	struct wireup_event failure = { .kind = WIREUP_DIAL_FAILED };

	expect(greeted, failure, WIREUP_INIT, failing);
	failure.pending = true;
	expect(greeted, failure, WIREUP_FAILED, failing | WIREUP_GIVE_UP);
}

/* Behind a one-way firewall each link comes up at this end, and then drops. */
static void drops_under_a_watch_cost_the_route_and_never_the_peer(void **state)
{
	struct wireup_event event = { WIREUP_DROPPED, .loaded = true };
	struct wireup wireup = in_phase(WIREUP_CONNECTED, false, false);
	const unsigned closed = WIREUP_HANG_UP | WIREUP_TELL_CLOSED;

	assert_int_equal(expect(wireup, event, WIREUP_INIT, closed).next.restarts, 0);
	event.recourse = WIREUP_NEXT_ROUTE;
	for (unsigned i = 0; i < WIREUP_RESTARTS_PER_ROUTE; i++)
		wireup.restarts = expect(wireup, event, WIREUP_INIT, closed).next.restarts;
	expect(wireup, event, WIREUP_INIT, closed | WIREUP_RULE_OUT);
}

static void a_failed_peer_stays_failed_and_says_so(void **state)
{
	const struct wireup_event gone = { .kind = WIREUP_GONE };
	const struct wireup_step step = expect(in_phase(WIREUP_CONNECTED, false, false), gone,
					       WIREUP_FAILED, WIREUP_HANG_UP | WIREUP_GIVE_UP);

	expect(step.next, gone, WIREUP_FAILED, 0);
	expect(step.next, want, WIREUP_FAILED, 0);
	expect(step.next, request, WIREUP_FAILED, WIREUP_TELL_FAILED);
}

/* From CONNECTED, through a drop and a new reply, to CONNECTED. */
static struct wireup reconnect(struct wireup wireup, unsigned times)
{
	for (unsigned i = 0; i < times; i++) {
		wireup = wireup_transition(wireup, drop).next;
		const struct wireup_event next = { WIREUP_REPLY, wireup.theirs + 1, wireup.mine,
						   .pending = true };

		wireup = wireup_transition(wireup, next).next;
		assert_int_equal(wireup.phase, WIREUP_CONNECTED);
	}
	return wireup;
}

static void restarts_without_progress_are_limited(void **state)
{
	const struct wireup_event confirmed = { .kind = WIREUP_CONFIRMED };
	struct wireup wireup = in_phase(WIREUP_CONNECTED, false, false);

	wireup = reconnect(wireup, WIREUP_MAX_RESTARTS);
	wireup = reconnect(wireup_transition(wireup, confirmed).next, WIREUP_MAX_RESTARTS);
	const struct wireup_step step = wireup_transition(wireup, drop);

	assert_int_equal(step.next.phase, WIREUP_FAILED);
	assert_true(step.actions & WIREUP_GIVE_UP);
	assert_false(step.actions & WIREUP_SEND_REQUEST);
}

static bool has_link(struct wireup wireup)
{
	return wireup.phase == WIREUP_GREETED || wireup.phase == WIREUP_CONNECTED;
}

static void check_step(struct wireup before, struct wireup_event event)
{
	const struct wireup_step step = wireup_transition(before, event);
	const bool loses = step.actions & WIREUP_HANG_UP;
	const bool gains = step.actions & (WIREUP_DIAL | WIREUP_ADOPT);

	assert_true(has_link(before) || !loses);
	assert_int_equal(has_link(before) - loses + gains, has_link(step.next));
	assert_true(step.next.mine >= before.mine && step.next.theirs >= before.theirs);
	assert_true(before.phase != WIREUP_FAILED || step.next.phase == WIREUP_FAILED);
	if (step.actions & WIREUP_REJECT) {
		assert_int_equal(step.actions, WIREUP_REJECT);
		assert_int_equal(step.next.phase, before.phase);
	}
}

/* Those that no correct peer would cause, too. */
static void every_event_in_every_phase_keeps_the_books(void **state)
{
	for (enum wireup_phase phase = WIREUP_INIT; phase <= WIREUP_FAILED; phase++)
		for (enum wireup_event_kind kind = WIREUP_WANT; kind <= WIREUP_ACK; kind++)
			for (unsigned i = 0; i < 8 * 3 * 3 * 2 * 3 * 2; i++)
				check_step(in_phase(phase, i & 1, i & 2),
					   (struct wireup_event){ kind,
								  KNOWN - 1 + i / 8 % 3,
								  REQUESTED - 1 + i / 24 % 3,
								  i & 4,
								  { i / 72 % 2, i & 1 },
								  i / 144 % 3,
								  i / 432 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_send_makes_one_request),
		cmocka_unit_test(a_request_is_dialled_and_the_ack_connects),
		cmocka_unit_test(a_reply_is_adopted_or_dialled),
		cmocka_unit_test(crossed_two_sided_the_higher_dials),
		cmocka_unit_test(crossed_one_sided_needs_no_second_greeting),
		cmocka_unit_test(an_ack_that_overtakes_its_request_is_kept),
		cmocka_unit_test(a_duplicate_request_is_ignored),
		cmocka_unit_test(a_newer_request_replaces_the_link),
		cmocka_unit_test(greetings_of_an_old_attempt_are_rejected),
		cmocka_unit_test(a_drop_reconnects_only_for_waiting_messages),
		cmocka_unit_test(a_failed_dial_is_final_only_for_waiting_messages),
		cmocka_unit_test(drops_under_a_watch_cost_the_route_and_never_the_peer),
		cmocka_unit_test(a_failed_peer_stays_failed_and_says_so),
		cmocka_unit_test(restarts_without_progress_are_limited),
		cmocka_unit_test(every_event_in_every_phase_keeps_the_books),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
