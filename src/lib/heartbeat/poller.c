#include "lib/heartbeat/poller.h"

#include <limits.h>

#include "lib/heartbeat/lease.h"
#include "lib/progress/outage.h"
#include "lib/rma/transfer.h"
#include "util/clock.h"

static void on_read(void *context, dconn_status status)
{
	struct poller *poller = context;

	poller->reading = false;
	if (status != DCONN_OK || poller->incoming == poller->value)
		return;
	poller->value = poller->incoming;
	poller->moves++;
}

static void start_read(struct peer *peer)
{
	struct poller *poller = &peer->poller;

	if (poller->reading || !poller->has_counter)
		return;
	poller->reading =
		transfer_read_in_background(peer->dc, &poller->counter, 0, &poller->incoming,
					    sizeof(poller->incoming), on_read, poller) == DCONN_OK;
}

static void renew_lease(struct detector *detector, struct peer *peer, unsigned round_ms)
{
	const struct lease request = { LEASE_REQUEST, .round_ms = round_ms };
	const uint64_t now = clock_ms();

	if (peer->poller.asking || now < detector->renew_at_ms || !lease_send(peer, &request))
		return;
	peer->poller.asking = true;
	detector->renew_at_ms = now + lease_ms(round_ms) / 2;
}

/*
 * A peer may die before it reads our request for a link. The program that runs the sideband may
 * know that, but say so only when we send again. So we send a check after rounds 1, 2, 4 and so on.
 */
static void follow_up_request(const struct detector *detector, struct peer *peer)
{
	const bool unanswered =
		peer->wireup.phase == WIREUP_EP_SENT || peer->wireup.phase == WIREUP_ASKED;

	if (unanswered && __builtin_popcount(detector->silent_rounds) == 1)
		outage_check_again(peer);
}

static void begin_round(struct detector *detector, struct peer *peer, unsigned round_ms)
{
	if (peer->wireup.phase == WIREUP_FAILED)
		return;
	if (peer->wireup.phase == WIREUP_INIT) /* background traffic causes no reconnect */
		dconn_connect(peer->dc, peer->node);
	follow_up_request(detector, peer);
	renew_lease(detector, peer, round_ms);
	start_read(peer);
}

bool detector_next_round(struct detector *detector, struct peer *peer, unsigned round_ms)
{
	const bool had_begun = detector->begun;

	if (!had_begun || detector->moves != peer->poller.moves)
		detector->silent_rounds = 0;
	else if (detector->silent_rounds < UINT_MAX / round_ms)
		detector->silent_rounds++;
	detector->moves = peer->poller.moves;
	detector->begun = true;
	begin_round(detector, peer, round_ms);
	return had_begun;
}

void poller_on_answer(struct peer *peer, const struct dconn_handle *counter)
{
	struct poller *poller = &peer->poller;

	if (!poller->asking)
		return;
	poller->asking = false;
	if (poller->has_counter || !handle_is_of(counter, peer->node))
		return;
	poller->counter = *counter;
	poller->has_counter = true;
	start_read(peer);
}
