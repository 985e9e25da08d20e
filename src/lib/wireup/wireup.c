/* The transitions of the wire-up. wireup.h describes the protocol. */
#include "lib/wireup/wireup.h"

static bool has_link(const struct wireup *state)
{
	return state->phase == WIREUP_GREETED || state->phase == WIREUP_CONNECTED;
}

static bool has_begun(const struct wireup *state)
{
	return state->phase == WIREUP_ASKED || state->phase == WIREUP_EP_SENT;
}

static void take_route(struct wireup_step *step, struct wireup_route route)
{
	if (route.id != step->next.route.id)
		step->next.restarts = 0;
	step->next.route = route;
}

static void tell(struct wireup_step *step, enum wireup_action what)
{
	step->actions |= what;
	step->told_mine = step->next.mine;
	step->told_theirs = step->next.theirs;
}

static void leave_attempt(struct wireup_step *step)
{
	if (has_link(&step->next))
		step->actions |= WIREUP_HANG_UP;
	step->next.phase = WIREUP_INIT;
}

static void request(struct wireup_step *step)
{
	step->next.mine++;
	step->next.phase = WIREUP_EP_SENT;
	step->actions |= WIREUP_SEND_REQUEST;
}

static void give_up(struct wireup_step *step)
{
	leave_attempt(step);
	step->next.phase = WIREUP_FAILED;
	step->actions |= WIREUP_GIVE_UP;
}

/*
 * The node that began the attempt makes the next. The other does so only if it has messages queued.
 */
static void fail_attempt(struct wireup_step *step, struct wireup_event event)
{
	const bool began = has_begun(&step->next);

	leave_attempt(step);
	if (event.recourse == WIREUP_NEXT_ROUTE) {
		step->actions |= WIREUP_RULE_OUT | (began || event.pending ? WIREUP_WANT_NEXT : 0);
	} else if (event.recourse == WIREUP_TURN && began) {
		step->next.mine++;
		step->next.phase = WIREUP_ASKED;
		step->actions |= WIREUP_SEND_PRE_REQUEST;
	} else if (event.recourse == WIREUP_TURN && event.pending) {
		request(step);
	} else if (event.pending) { /* with none, the next send just tries again */
		give_up(step);
	}
}

/*
 * Handles a link that was closed. Background traffic alone causes no reconnect, since a watch or a
 * log reconnects by itself. Repeated drops then rule out the route, but never fail the peer.
 */
static void restart(struct wireup_step *step, struct wireup_event event)
{
	const bool has_next = event.recourse == WIREUP_NEXT_ROUTE;
	const unsigned most = has_next ? WIREUP_RESTARTS_PER_ROUTE : WIREUP_MAX_RESTARTS;

	leave_attempt(step);
	if (!event.pending && !(event.loaded && has_next))
		return;
	if (step->next.restarts >= most) {
		fail_attempt(step, event);
		return;
	}
	step->next.restarts++;
	if (event.pending)
		request(step);
}

static void establish(struct wireup_step *step)
{
	step->next.phase = WIREUP_CONNECTED;
	step->actions |= WIREUP_REPLAY;
}

static void greet(struct wireup_step *step, enum wireup_action greeting)
{
	step->next.phase = WIREUP_GREETED;
	step->actions |= WIREUP_DIAL | greeting;
}

/* Both nodes began at once, so each has the other's address. The lower node's route is used. */
static void on_crossed_request(struct wireup_step *step, struct wireup_route route)
{
	if (route.one_sided && route.id == step->next.route.id) {
		greet(step, WIREUP_SEND_ACK);
		if (step->next.early == step->next.theirs)
			establish(step);
	} else if (step->next.outranks) {
		take_route(step, route);
		greet(step, WIREUP_SEND_REPLY);
	}
}

static void on_request(struct wireup_step *step, struct wireup_event event)
{
	if (event.theirs <= step->next.theirs)
		return;
	step->next.theirs = event.theirs;
	if (step->next.phase == WIREUP_FAILED) {
		tell(step, WIREUP_TELL_FAILED);
	} else if (step->next.phase == WIREUP_EP_SENT) {
		on_crossed_request(step, event.route);
	} else {
		leave_attempt(step);
		step->next.mine++;
		take_route(step, event.route);
		greet(step, WIREUP_SEND_REPLY);
	}
}

static void on_pre_request(struct wireup_step *step, struct wireup_event event)
{
	if (event.theirs <= step->next.theirs)
		return;
	step->next.theirs = event.theirs;
	if (step->next.phase == WIREUP_FAILED) {
		tell(step, WIREUP_TELL_FAILED);
	} else if (step->next.phase != WIREUP_EP_SENT) {
		leave_attempt(step);
		take_route(step, event.route);
		request(step);
	}
}

static void on_reply(struct wireup_step *step, struct wireup_event event)
{
	if (step->next.phase != WIREUP_EP_SENT || event.mine != step->next.mine ||
	    event.theirs < step->next.theirs) {
		step->actions = WIREUP_REJECT;
		return;
	}
	step->next.theirs = event.theirs;
	step->actions = (step->next.route.one_sided ? WIREUP_DIAL : WIREUP_ADOPT) | WIREUP_SEND_ACK;
	establish(step);
}

static void on_ack(struct wireup_step *step, struct wireup_event event)
{
	struct wireup *state = &step->next;
	bool current = event.mine == state->mine;

	if (current && has_link(state) && event.theirs == state->theirs) {
		if (state->phase == WIREUP_GREETED)
			establish(step);
	} else if (current && state->phase == WIREUP_EP_SENT && state->route.one_sided &&
		   event.theirs > state->theirs) {
		state->early = event.theirs;
	} else {
		step->actions = WIREUP_REJECT;
	}
}

static void on_peer_gave_up(struct wireup_step *step, struct wireup_event event)
{
	if (event.theirs > step->next.theirs)
		step->next.theirs = event.theirs;
	if (event.mine != step->next.mine || !(has_begun(&step->next) || has_link(&step->next)))
		return;
	if (event.kind == WIREUP_PEER_CLOSED)
		restart(step, event);
	else
		fail_attempt(step, event);
}

struct wireup_step wireup_transition(struct wireup state, struct wireup_event event)
{
	struct wireup_step step = { .next = state };

	switch (event.kind) {
	case WIREUP_WANT:
		if (state.phase == WIREUP_INIT) {
			take_route(&step, event.route);
			request(&step);
		}
		break;
	case WIREUP_EXHAUSTED:
		if (state.phase == WIREUP_INIT && event.pending)
			give_up(&step);
		break;
	case WIREUP_DISCONNECT:
	case WIREUP_DROPPED:
		if (has_link(&state)) {
			tell(&step, WIREUP_TELL_CLOSED);
			restart(&step, event);
		}
		break;
	case WIREUP_DIAL_FAILED:
		if (has_link(&state)) {
			tell(&step, WIREUP_TELL_FAILED);
			fail_attempt(&step, event);
		}
		break;
	case WIREUP_GONE:
		if (state.phase != WIREUP_FAILED)
			give_up(&step);
		break;
	case WIREUP_CONFIRMED:
		step.next.restarts = 0;
		break;
	case WIREUP_PRE_REQUEST:
		on_pre_request(&step, event);
		break;
	case WIREUP_REQUEST:
		on_request(&step, event);
		break;
	case WIREUP_PEER_CLOSED:
	case WIREUP_PEER_FAILED:
		on_peer_gave_up(&step, event);
		break;
	case WIREUP_REPLY:
		on_reply(&step, event);
		break;
	case WIREUP_ACK:
		on_ack(&step, event);
		break;
	}
	return step;
}
