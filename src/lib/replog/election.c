#include "lib/replog/election.h"

#include "lib/replog/follower.h"
#include "lib/replog/leader.h"
#include "lib/replog/notify.h"
#include "lib/replog/candidate.h"

/*
 * Until we hear otherwise a rival may lead, so that a higher one does not snatch a
 * moment's lead.
 */
void election_enter(struct dconn_log *log)
{
	FOR_EACH_RIVAL(rival, log) {
		rival->presence = PRESENCE_ELIGIBLE;
		rival->vigil = (struct vigil){ 0 };
		rival->greeted = rival->has_request = rival->superseded = false;
	}
	log->favourite = DCONN_NO_LEADER;
}

void election_leave(struct dconn_log *log)
{
	FOR_EACH_RIVAL(rival, log)
		rival_tell(rival,
			   (struct memo){ .kind = MEMO_PRESENCE, .presence = PRESENCE_STOPPED });
}

static enum presence own_presence(struct dconn_log *log)
{
	uint32_t alive = 1;

	FOR_EACH_RIVAL(rival, log)
		alive += rival_is_alive(rival);
	return alive >= log_majority(log) ? PRESENCE_ELIGIBLE : PRESENCE_OUTVOTED;
}

/* Changes wait while a rival is silent, so that its queue does not grow. */
static void tell_presence(struct rival *rival, enum presence presence)
{
	const struct memo memo = { .kind = rival->greeted ? MEMO_PRESENCE : MEMO_HELLO,
				   .presence = presence };

	if (rival->greeted && (rival->told == presence || !rival_is_alive(rival)))
		return;
	if (rival_tell(rival, memo)) {
		rival->greeted = true;
		rival->told = presence;
	}
}

static dconn_node choose(struct dconn_log *log, enum presence own)
{
	dconn_node lowest = own == PRESENCE_ELIGIBLE ? log_self(log) : DCONN_NO_LEADER;

	FOR_EACH_RIVAL(rival, log)
		if (rival->presence == PRESENCE_ELIGIBLE && rival_is_alive(rival) &&
		    rival->peer->node < lowest)
			lowest = rival->peer->node;
	return lowest;
}

void election_review(struct dconn_log *log)
{
	enum presence own;

	if (!log->started)
		return;
	own = own_presence(log);
	FOR_EACH_RIVAL(rival, log)
		tell_presence(rival, own);
	log->favourite = choose(log, own);
	if (log->favourite == log_self(log))
		leader_review(log);
	else
		leader_resign(log, DCONN_EDEPOSED);
	follower_review(log);
	news_review(log);
}

/* A rival that is stopped is not watched, so that it can sleep. It greets us when it starts. */
void election_on_round(struct dconn_log *log)
{
	FOR_EACH_RIVAL(rival, log) {
		if (rival->presence != PRESENCE_STOPPED)
			vigil_turn(&rival->vigil, rival->peer, log->round_ms);
		else
			peer_push_background(rival->peer);
	}
}

/*
 * A reset may be no crash: on some backends a revoked write causes one. So we dial at once, unless
 * the lost link had carried nothing, which would make a loop of it. The next round dials then.
 */
void election_on_link_changed(struct rival *rival)
{
	struct peer *peer = rival->peer;

	pthread_mutex_lock(&peer->lock);
	if (peer->wireup.phase == WIREUP_INIT && rival->presence != PRESENCE_STOPPED &&
	    rival->confirmed_at_redial != peer->stream.confirmed) {
		rival->confirmed_at_redial = peer->stream.confirmed;
		peer_wish(peer, WISH_CONNECT);
	}
	pthread_mutex_unlock(&peer->lock);
}

static void on_presence(struct rival *rival, const struct memo *memo)
{
	rival->presence = memo->presence;
	if (memo->kind != MEMO_HELLO && memo->presence != PRESENCE_STOPPED)
		return;
	rival->told = PRESENCE_STOPPED;
	rival->vigil = (struct vigil){ 0 };
	rival->has_request = false;
	rival->seat = (struct seat){ 0 };
}

void election_on_memo(struct rival *rival, const struct memo *memo)
{
	if (rival->log->highest_term < memo->term)
		rival->log->highest_term = memo->term;
	switch (memo->kind) {
	case MEMO_REQUEST:
		follower_on_request(rival, memo);
		break;
	case MEMO_COMMIT:
		follower_on_commit(rival, memo);
		break;
	case MEMO_GRANT:
		leader_on_grant(rival, memo);
		break;
	case MEMO_SUPERSEDED:
		leader_on_superseded(rival->log, memo->term);
		break;
	default:
		on_presence(rival, memo);
	}
}
