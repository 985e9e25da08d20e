#include "lib/progress/silence.h"

#include "lib/backend/relay.h"
#include "lib/peer/send.h"
#include "lib/progress/connect.h"
#include "lib/progress/outage.h"
#include "util/clock.h"
#include "util/text.h"

/* A link that moves less than this counts as silent. */
#define LEAST_BYTES_PER_SECOND (1 << 20)
/* Time for a peer that has answered a check to read its link. It may have just been resumed. */
#define SECONDS_AFTER_ANSWER 2

static void restart_count(struct peer *peer)
{
	struct silence *silence = &peer->silence;

	silence->attempt = peer->wireup.mine;
	silence->confirmed = peer->stream.confirmed;
	silence->seconds = 0;
	silence->checked = silence->answered = false;
}

/* Whether a direct link has messages to confirm. */
static bool is_waiting(struct peer *peer, size_t *unconfirmed_bytes)
{
	bool waiting;

	pthread_mutex_lock(&peer->lock);
	waiting = peer->wireup.phase == WIREUP_CONNECTED && !route_is_relay(peer->route) &&
		  stream_is_loaded(&peer->stream);
	*unconfirmed_bytes = peer->stream.unconfirmed_bytes;
	pthread_mutex_unlock(&peer->lock);
	return waiting;
}

/* Restarts the timer even if all messages are confirmed: a native access may still be under way. */
static void tick_again(struct peer *peer)
{
	pthread_mutex_lock(&peer->lock);
	if (peer->wireup.phase == WIREUP_CONNECTED) {
		if (stream_is_loaded(&peer->stream))
			peer_probe(peer);
		peer_start_silence_timer(peer);
	}
	pthread_mutex_unlock(&peer->lock);
}

static struct dconn_error silence_reason(const struct peer *peer)
{
	struct dconn_error why;

	error_set(&why, "%s link: it went silent", peer->route->name);
	return why;
}

/* After this many, the peer's answer by the sideband shows that the link is at fault. */
static size_t longest_silence(const struct peer *peer, size_t unconfirmed_bytes)
{
	return connect_seconds(peer->dc) + unconfirmed_bytes / LEAST_BYTES_PER_SECOND;
}

void silence_on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;
	struct silence *silence = &peer->silence;
	size_t bytes;

	pthread_mutex_lock(&peer->lock);
	silence->ticking = false;
	pthread_mutex_unlock(&peer->lock);
	if (!is_waiting(peer, &bytes)) {
		peer->dc->hooks->on_idle(peer);
		return;
	}
	if (silence->attempt != peer->wireup.mine || silence->confirmed != peer->stream.confirmed)
		restart_count(peer);
	silence->seconds++;
	if (silence->answered && silence->seconds > SECONDS_AFTER_ANSWER) {
		const struct dconn_error why = silence_reason(peer);

		connect_on(peer, WIREUP_DROPPED, why.text);
	} else if (!silence->checked && silence->seconds > 1 + bytes / LEAST_BYTES_PER_SECOND) {
		silence->checked = outage_check(peer);
		silence->is_overdue = silence->seconds > longest_silence(peer, bytes);
	}
	if (!silence->checked || silence->answered)
		tick_again(peer);
}

void silence_on_check(struct peer *peer, const struct control_msg *check)
{
	struct control_msg alive = { CONTROL_ALIVE, .yours = check->ours, .text = "" };

	pthread_mutex_lock(&peer->lock);
	alive.number = peer->stream.received;
	pthread_mutex_unlock(&peer->lock);
	control_send(peer->dc, peer->node, &alive);
}

/*
 * If the peer has our messages, the link is fine: its receipt may be queued behind a large message.
 */
void silence_on_alive(struct peer *peer, const struct control_msg *alive)
{
	struct silence *silence = &peer->silence;
	const bool was_late = outage_on_answer(peer);
	bool confirmed;

	pthread_mutex_lock(&peer->lock);
	confirmed = stream_confirm(&peer->stream, alive->number);
	pthread_mutex_unlock(&peer->lock);
	if (confirmed) {
		connect_on_confirmed(peer);
	} else if (silence->checked && !silence->answered) {
		silence->checked = silence->answered = silence->is_overdue || was_late;
		if (silence->answered)
			silence->seconds =
				silence->is_overdue && !was_late ? 0 : SECONDS_AFTER_ANSWER;
	}
	tick_again(peer);
	connect_on_answer(peer, was_late);
}
