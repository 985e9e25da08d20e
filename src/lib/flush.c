#include "lib/flush.h"

#include "lib/peer/send.h"
#include "lib/progress/bypass.h"
#include "lib/progress/connect.h"
#include "lib/progress/outage.h"
#include "lib/rma/native.h"
#include "util/clock.h"

/* When a short flush stops waiting for a link. By then TCP has resent a lost segment. */
#define HURRY_MS 600

struct flush {
	struct dconn *dc;
	struct event *start, *drained, *hurry, *deadline;
	/* The thread that sets this fills in the next four fields, then activates `start`. */
	atomic_bool busy;
	unsigned timeout_ms;
	bool hands_over;
	dconn_done_fn *done;
	void *context;

	uint32_t awaited; /* how many peers have yet to confirm */
	dconn_status status;
};

static void finish(struct flush *flush, dconn_status status)
{
	dconn_done_fn *done = flush->done;
	void *context = flush->context;

	evtimer_del(flush->hurry);
	evtimer_del(flush->deadline);
	atomic_store(&flush->busy, false);
	done(context, status);
}

/* Waits for native accesses before messages, because an access that fails becomes a message. */
static void on_start(evutil_socket_t fd, short what, void *argument)
{
	struct flush *flush = argument;

	if (flush->timeout_ms)
		timer_start(flush->deadline, flush->timeout_ms);
	if (flush->dc->options.fallback && !flush->hands_over && flush->timeout_ms > HURRY_MS &&
	    flush->timeout_ms / 1000 < connect_seconds(flush->dc))
		timer_start(flush->hurry, HURRY_MS);
	native_drain(flush->dc->memory, flush->drained);
}

/* This flush would time out before the silence timer finds a dead link, so go around the links. */
static void on_hurry(evutil_socket_t fd, short what, void *argument)
{
	struct flush *flush = argument;

	for (dconn_node node = 0; node < flush->dc->options.nodes; node++) {
		struct peer *peer = peer_find(flush->dc, node);

		if (peer && peer->flush_mark && bypass_send(peer))
			outage_check(peer); /* its answer confirms them */
	}
}

static void on_drained(evutil_socket_t fd, short what, void *argument)
{
	struct flush *flush = argument;

	flush->awaited = 0;
	flush->status = DCONN_OK;
	for (dconn_node node = 0; node < flush->dc->options.nodes; node++) {
		struct peer *peer = peer_find(flush->dc, node);

		if (peer) {
			peer->flush_mark = peer_settle(peer);
			if (flush->hands_over && peer->flush_mark <= peer->stream.bypassed)
				peer->flush_mark = 0;
			flush->awaited += peer->flush_mark != 0;
		}
	}
	if (!flush->awaited)
		finish(flush, DCONN_OK);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct flush *flush = argument;
	dconn_status status = flush->hands_over ? DCONN_OK : DCONN_ETIMEDOUT;

	native_drain(flush->dc->memory, NULL);
	event_del(flush->drained);
	for (dconn_node node = 0; node < flush->dc->options.nodes; node++) {
		struct peer *peer = peer_find(flush->dc, node);

		if (peer)
			peer->flush_mark = 0;
		if (peer && flush->hands_over && !bypass_send(peer))
			status = DCONN_ENOMEM;
	}
	finish(flush, status);
}

/* The peer has reached its `flush_mark`, or never will. */
static void on_settled(struct peer *peer, dconn_status status)
{
	struct flush *flush = peer->dc->flush;

	peer->flush_mark = 0;
	if (status != DCONN_OK)
		flush->status = status;
	if (--flush->awaited == 0)
		finish(flush, flush->status);
}

void flush_on_confirmed(struct peer *peer)
{
	if (peer->flush_mark && peer->stream.confirmed >= peer->flush_mark)
		on_settled(peer, DCONN_OK);
}

void flush_on_peer_failed(struct peer *peer)
{
	if (peer->flush_mark)
		on_settled(peer, DCONN_EUNREACH);
}

static dconn_status begin(struct dconn *dc, unsigned timeout_ms, bool hands_over,
			  dconn_done_fn *done, void *context)
{
	struct flush *flush = dc->flush;

	if (!done)
		return DCONN_EINVAL;
	if (dc->closing)
		return DCONN_ECANCELED;
	if (atomic_exchange(&flush->busy, true))
		return DCONN_EBUSY;
	flush->timeout_ms = timeout_ms;
	flush->hands_over = hands_over;
	flush->done = done;
	flush->context = context;
	event_active(flush->start, 0, 0);
	return DCONN_OK;
}

dconn_status dconn_flush(struct dconn *dc, unsigned timeout_ms, dconn_done_fn *done, void *context)
{
	return begin(dc, timeout_ms, false, done, context);
}

dconn_status dconn_hand_over(struct dconn *dc, unsigned wait_ms, dconn_done_fn *done, void *context)
{
	return begin(dc, wait_ms, true, done, context);
}

struct flush *flush_create(struct dconn *dc)
{
	struct flush *flush = calloc(1, sizeof(*flush));

	if (!flush)
		return NULL;
	flush->dc = dc;
	flush->start = event_new(dc->events, -1, 0, on_start, flush);
	flush->drained = event_new(dc->events, -1, 0, on_drained, flush);
	flush->hurry = evtimer_new(dc->events, on_hurry, flush);
	flush->deadline = evtimer_new(dc->events, on_deadline, flush);
	if (flush->start && flush->drained && flush->hurry && flush->deadline)
		return flush;
	flush_destroy(flush);
	return NULL;
}

void flush_destroy(struct flush *flush)
{
	if (!flush)
		return;
	if (atomic_load(&flush->busy))
		finish(flush, DCONN_ECANCELED);
	event_discard(flush->start);
	event_discard(flush->drained);
	event_discard(flush->hurry);
	event_discard(flush->deadline);
	free(flush);
}
