#include "lib/heartbeat/poller.h"

#include <limits.h>

#include "lib/heartbeat/lease.h"
#include "util/clock.h"
#include "lib/progress/silence.h"
#include "lib/rma/transfer.h"

static void on_read(void *context, dconn_status status)
{
	struct gauge *gauge = context;

	gauge->reading = false;
	if (status != DCONN_OK || gauge->incoming == gauge->value)
		return;
	gauge->value = gauge->incoming;
	gauge->moves++;
}

static void start_read(struct peer *peer)
{
	struct gauge *gauge = &peer->gauge;

	if (gauge->reading || !gauge->has_counter)
		return;
	gauge->reading =
		transfer_read_in_background(peer->dc, &gauge->counter, 0, &gauge->incoming,
					  sizeof(gauge->incoming), on_read, gauge) == DCONN_OK;
}

static void renew_lease(struct vigil *vigil, struct peer *peer, unsigned round_ms)
{
	const struct lease request = { LEASE_REQUEST, .round_ms = round_ms };
	const uint64_t now = clock_ms();

	if (peer->gauge.asking || now < vigil->renew_at_ms || !lease_send(peer, &request))
		return;
	peer->gauge.asking = true;
	vigil->renew_at_ms = now + lease_ms(round_ms) / 2;
}

/*
 * A peer may die with our request for a link unread. Whoever runs the sideband may know, and say so
 * in answer to a later message. So one follows, after rounds 1, 2, 4 and so on.
 */
static void follow_up_request(const struct vigil *vigil, struct peer *peer)
{
	const bool unanswered =
		peer->wireup.phase == WIREUP_EP_SENT || peer->wireup.phase == WIREUP_ASKED;

	if (unanswered && __builtin_popcount(vigil->silent_rounds) == 1)
		silence_send_check(peer);
}

static void begin_round(struct vigil *vigil, struct peer *peer, unsigned round_ms)
{
	if (peer->wireup.phase == WIREUP_FAILED)
		return;
	if (peer->wireup.phase == WIREUP_INIT) /* nothing else remakes a link for the background */
		dconn_connect(peer->dc, peer->node);
	follow_up_request(vigil, peer);
	renew_lease(vigil, peer, round_ms);
	start_read(peer);
}

bool vigil_turn(struct vigil *vigil, struct peer *peer, unsigned round_ms)
{
	const bool had_begun = vigil->begun;

	if (!had_begun || vigil->moves != peer->gauge.moves)
		vigil->silent_rounds = 0;
	else if (vigil->silent_rounds < UINT_MAX / round_ms)
		vigil->silent_rounds++;
	vigil->moves = peer->gauge.moves;
	vigil->begun = true;
	begin_round(vigil, peer, round_ms);
	return had_begun;
}

void gauge_on_answer(struct peer *peer, const struct dconn_handle *counter)
{
	struct gauge *gauge = &peer->gauge;

	if (!gauge->asking)
		return;
	gauge->asking = false;
	if (gauge->has_counter || !handle_is_of(counter, peer->node))
		return;
	gauge->counter = *counter;
	gauge->has_counter = true;
	start_read(peer);
}
