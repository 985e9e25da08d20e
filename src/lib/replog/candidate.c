#include "lib/replog/candidate.h"

/* A candidate whose heartbeat has not moved for this many rounds counts as dead. */
#define MOST_SILENT_ROUNDS 4

static bool is_cut_off(const struct peer *peer)
{
	return peer->wireup.phase == WIREUP_FAILED ||
	       (peer->last_connected && peer->wireup.phase != WIREUP_CONNECTED);
}

bool candidate_is_alive(const struct candidate *other)
{
	return other->candidacy != CANDIDACY_STOPPED &&
	       other->detector.silent_rounds < MOST_SILENT_ROUNDS && !is_cut_off(other->peer);
}

bool candidate_send(const struct candidate *other, struct log_msg msg)
{
	msg.log = other->log->id;
	return log_msg_send(other->peer, &msg);
}
