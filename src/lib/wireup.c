/* The transitions of the wire-up. The protocol is told in wireup.h. */
#include "lib/wireup.h"

static bool has_link(const struct wireup *state)
{
	return state->phase == WIREUP_GREETED || state->phase == WIREUP_CONNECTED;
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

/* A failure that no message waits on is forgotten, and the next send tries again. */
static void fail_attempt(struct wireup_step *step, bool pending)
{
	if (pending)
		give_up(step);
	else
		leave_attempt(step);
}

static void restart(struct wireup_step *step, bool pending)
{
	leave_attempt(step);
	if (!pending)
		return;
	if (step->next.restarts == WIREUP_MAX_RESTARTS) {
		give_up(step);
		return;
	}
	step->next.restarts++;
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

/* Both nodes began at once, so each has the other's endpoint data. */
static void on_crossed_request(struct wireup_step *step)
{
	if (step->next.one_sided) {
		greet(step, WIREUP_SEND_ACK);
		if (step->next.early == step->next.theirs)
			establish(step);
	} else if (step->next.outranks) {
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
		on_crossed_request(step);
	} else {
		leave_attempt(step);
		step->next.mine++;
		greet(step, WIREUP_SEND_REPLY);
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
	step->actions = (step->next.one_sided ? WIREUP_DIAL : WIREUP_ADOPT) | WIREUP_SEND_ACK;
	establish(step);
}

static void on_ack(struct wireup_step *step, struct wireup_event event)
{
	struct wireup *state = &step->next;
	bool current = event.mine == state->mine;

	if (current && has_link(state) && event.theirs == state->theirs) {
		if (state->phase == WIREUP_GREETED)
			establish(step);
	} else if (current && state->phase == WIREUP_EP_SENT && state->one_sided &&
		   event.theirs > state->theirs) {
		state->early = event.theirs;
	} else {
		step->actions = WIREUP_REJECT;
	}
}

static void on_notice(struct wireup_step *step, struct wireup_event event)
{
	if (event.theirs > step->next.theirs)
		step->next.theirs = event.theirs;
	if (event.mine != step->next.mine ||
	    !(step->next.phase == WIREUP_EP_SENT || has_link(&step->next)))
		return;
	if (event.kind == WIREUP_PEER_CLOSED)
		restart(step, event.pending);
	else
		fail_attempt(step, event.pending);
}

struct wireup_step wireup_transition(struct wireup state, struct wireup_event event)
{
	struct wireup_step step = { .next = state };

	switch (event.kind) {
	case WIREUP_WANT:
		if (state.phase == WIREUP_INIT)
			request(&step);
		break;
	case WIREUP_DISCONNECT:
	case WIREUP_DROPPED:
		if (has_link(&state)) {
			tell(&step, WIREUP_TELL_CLOSED);
			restart(&step, event.pending);
		}
		break;
	case WIREUP_DIAL_FAILED:
		if (has_link(&state)) {
			tell(&step, WIREUP_TELL_FAILED);
			fail_attempt(&step, event.pending);
		}
		break;
	case WIREUP_GONE:
		if (state.phase != WIREUP_FAILED)
			give_up(&step);
		break;
	case WIREUP_CONFIRMED:
		step.next.restarts = 0;
		break;
	case WIREUP_REQUEST:
		on_request(&step, event);
		break;
	case WIREUP_PEER_CLOSED:
	case WIREUP_PEER_FAILED:
		on_notice(&step, event);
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
