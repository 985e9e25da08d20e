#include "lib/replog/election.h"

#include "lib/replog/candidate.h"
#include "lib/replog/follower.h"
#include "lib/replog/leader.h"
#include "lib/replog/notify.h"

/*
 * Assumes that every other candidate is eligible until it says otherwise. Else a higher node would
 * take the lead for a moment at start-up.
 */
void election_enter(struct dconn_log *log)
{
	FOR_EACH_OTHER(other, log) {
		other->candidacy = CANDIDACY_ELIGIBLE;
		other->detector = (struct detector){ 0 };
		other->greeted = other->has_request = other->superseded = false;
	}
	log->preferred = DCONN_NO_LEADER;
}

void election_leave(struct dconn_log *log)
{
	FOR_EACH_OTHER(other, log)
		candidate_send(other, (struct log_msg){ .kind = LOG_MSG_CANDIDACY,
							.candidacy = CANDIDACY_STOPPED });
}

static enum candidacy own_candidacy(struct dconn_log *log)
{
	uint32_t alive = 1;

	FOR_EACH_OTHER(other, log)
		alive += candidate_is_alive(other);
	return alive >= log_majority(log) ? CANDIDACY_ELIGIBLE : CANDIDACY_NO_QUORUM;
}

/* Holds back changes while a candidate is silent, so that its queue does not grow. */
static void send_candidacy(struct candidate *other, enum candidacy candidacy)
{
	const struct log_msg msg = { .kind = other->greeted ? LOG_MSG_CANDIDACY : LOG_MSG_HELLO,
				     .candidacy = candidacy };

	if (other->greeted && (other->told == candidacy || !candidate_is_alive(other)))
		return;
	if (candidate_send(other, msg)) {
		other->greeted = true;
		other->told = candidacy;
	}
}

static dconn_node choose(struct dconn_log *log, enum candidacy own)
{
	dconn_node lowest = own == CANDIDACY_ELIGIBLE ? log_self(log) : DCONN_NO_LEADER;

	FOR_EACH_OTHER(other, log)
		if (other->candidacy == CANDIDACY_ELIGIBLE && candidate_is_alive(other) &&
		    other->peer->node < lowest)
			lowest = other->peer->node;
	return lowest;
}

void election_review(struct dconn_log *log)
{
	enum candidacy own;

	if (!log->started)
		return;
	own = own_candidacy(log);
	FOR_EACH_OTHER(other, log)
		send_candidacy(other, own);
	log->preferred = choose(log, own);
	if (log->preferred == log_self(log))
		leader_review(log);
	else
		leader_resign(log, DCONN_EDEPOSED);
	follower_review(log);
	notify_review(log);
}

/* A stopped candidate is not watched, so that it can sleep. It sends a hello when it starts. */
void election_on_round(struct dconn_log *log)
{
	FOR_EACH_OTHER(other, log) {
		if (other->candidacy != CANDIDACY_STOPPED)
			detector_next_round(&other->detector, other->peer, log->round_ms);
		else
			peer_push_background(other->peer);
	}
}

/*
 * A lost link need not mean a crash: on some backends a revoked write breaks it. So we reconnect at
 * once. If the link had carried nothing, that could loop, so it is left to the next round.
 */
void election_on_link_changed(struct candidate *other)
{
	struct peer *peer = other->peer;

	pthread_mutex_lock(&peer->lock);
	if (peer->wireup.phase == WIREUP_INIT && other->candidacy != CANDIDACY_STOPPED &&
	    other->confirmed_at_redial != peer->stream.confirmed) {
		other->confirmed_at_redial = peer->stream.confirmed;
		peer_post_command(peer, COMMAND_CONNECT);
	}
	pthread_mutex_unlock(&peer->lock);
}

static void on_candidacy(struct candidate *other, const struct log_msg *msg)
{
	other->candidacy = msg->candidacy;
	if (msg->kind != LOG_MSG_HELLO && msg->candidacy != CANDIDACY_STOPPED)
		return;
	other->told = CANDIDACY_STOPPED;
	other->detector = (struct detector){ 0 };
	other->has_request = false;
	other->progress = (struct progress){ 0 };
}

void election_on_message(struct candidate *other, const struct log_msg *msg)
{
	if (other->log->highest_term < msg->term)
		other->log->highest_term = msg->term;
	switch (msg->kind) {
	case LOG_MSG_REQUEST:
		follower_on_request(other, msg);
		break;
	case LOG_MSG_COMMIT:
		follower_on_commit(other, msg);
		break;
	case LOG_MSG_GRANT:
		leader_on_grant(other, msg);
		break;
	case LOG_MSG_SUPERSEDED:
		leader_on_superseded(other->log, msg->term);
		break;
	default:
		on_candidacy(other, msg);
	}
}
