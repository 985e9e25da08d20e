#include "lib/progress/outage.h"

#include "lib/wireup/control.h"
#include "util/clock.h"

/* A busy sideband that is taken for an outage costs only another dial. */
#define LATE_ANSWER_MS 500

bool outage_check_again(struct peer *peer)
{
	const struct control_msg check = { CONTROL_CHECK, .ours = peer->wireup.mine, .text = "" };
	struct outage *outage = &peer->outage;

	if (!control_send(peer->dc, peer->node, &check))
		return false;
	if (!outage->is_asking) {
		outage->is_asking = true;
		outage->asked_ms = clock_ms();
		outage->attempt = peer->wireup.mine;
	}
	return true;
}

bool outage_check(struct peer *peer)
{
	return peer->outage.is_asking || outage_check_again(peer);
}

bool outage_on_answer(struct peer *peer)
{
	const bool was_asking = peer->outage.is_asking;

	peer->outage.is_asking = false;
	return was_asking && clock_ms() - peer->outage.asked_ms >= LATE_ANSWER_MS;
}
