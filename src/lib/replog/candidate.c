#include "lib/replog/candidate.h"

/* A candidate whose heartbeat has not moved for this many rounds counts as dead. */
#define MOST_SILENT_ROUNDS 4

static bool is_cut_off(const struct peer *peer)
{
	return peer->wireup.phase == WIREUP_FAILED ||
	       (peer->last_connected && peer->wireup.phase != WIREUP_CONNECTED);
}

bool rival_is_alive(const struct rival *rival)
{
	return rival->presence != PRESENCE_STOPPED &&
	       rival->vigil.silent_rounds < MOST_SILENT_ROUNDS && !is_cut_off(rival->peer);
}

bool rival_tell(const struct rival *rival, struct memo memo)
{
	memo.log = rival->log->id;
	return memo_send(rival->peer, &memo);
}
