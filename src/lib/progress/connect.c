#include "lib/progress/connect.h"

#include "lib/backend/relay.h"
#include "lib/peer/send.h"
#include "lib/progress/outage.h"
#include "lib/wireup/control.h"
#include "util/clock.h"
#include "util/text.h"

static struct bytes own_address(const struct route *route)
{
	struct bytes address;

	address.data = route->module.backend->address(route->transport, &address.size);
	return address;
}

static struct dconn_link *dial(const struct route *route, const struct connect_input *input,
			       struct dconn_error *error)
{
	struct dconn_link *link = NULL;
	struct dconn_error why;

	if (!route)
		error_set(error, "only one of the two nodes lists %s", input->route_name);
	else if (route->broken)
		*error = route->why;
	else if (!(link = route->module.backend->dial(route->transport, input->address.data,
						      input->address.size, &why)))
		error_set(error, "%s %s", route->name, why.text);
	return link;
}

static bool take_link(struct peer *peer, struct dconn_link *link)
{
	const struct dconn_options *options = &peer->dc->options;
	uint64_t mine = peer->wireup.mine, theirs = peer->wireup.theirs;

	if (!link)
		return false;
	link->node = peer->node;
	peer->link = link;
	peer->our_proof = proof_create(options->secret, options->self, peer->node, mine, theirs);
	peer->their_proof = proof_create(options->secret, peer->node, options->self, theirs, mine);
	return true;
}

/* False if out of memory. */
static bool write_greeting(struct peer *peer, enum frame_kind kind)
{
	struct frame frame = { .kind = kind,
			       .ours = peer->wireup.mine,
			       .yours = peer->wireup.theirs };
	struct bytes address = own_address(peer->route);
	struct dconn_blob *payload = NULL;

	if (kind == FRAME_REPLY && peer->wireup.route.one_sided &&
	    payload_copy(address.data, address.size, &payload) != DCONN_OK)
		return false;
	peer_write_frame(peer, frame, payload);
	dconn_blob_release(payload);
	return true;
}

static struct route *route_of(struct dconn *dc, struct wireup_route route)
{
	return route.id < dc->routes->count ? &dc->routes->all[route.id] : NULL;
}

/* The actions that need the lock. False if the link could not be made. */
static bool act_on_link(struct peer *peer, unsigned actions, const struct connect_input *input,
			struct dconn_error *error)
{
	if (actions & WIREUP_HANG_UP)
		peer_hang_up(peer);
	peer->route = route_of(peer->dc, peer->wireup.route);
	if ((actions & WIREUP_DIAL) && !take_link(peer, dial(peer->route, input, error)))
		return false;
	if (actions & WIREUP_ADOPT)
		take_link(peer, input->link);
	if ((actions & WIREUP_SEND_REPLY) && !write_greeting(peer, FRAME_REPLY))
		return error_set(error, "out of memory");
	if (actions & WIREUP_SEND_ACK)
		write_greeting(peer, FRAME_ACK);
	if (actions & WIREUP_REPLAY) {
		peer->last_connected = peer->route;
		peer_replay(peer);
	}
	if (actions & WIREUP_GIVE_UP)
		stream_clear(&peer->stream);
	return true;
}

/* False if out of memory. */
static bool act_on_sideband(struct peer *peer, const struct wireup_step *step,
			    const struct connect_input *input)
{
	struct control_msg msg = { .ours = step->told_mine,
				   .yours = step->told_theirs,
				   .number = step->next.phase == WIREUP_FAILED ? FAILURE_FOR_GOOD
									       : input->failure,
				   .text = input->why };
	bool sent = true;

	if (step->actions & (WIREUP_TELL_CLOSED | WIREUP_TELL_FAILED)) {
		msg.kind = step->actions & WIREUP_TELL_CLOSED ? CONTROL_CLOSED : CONTROL_FAILED;
		sent = control_send(peer->dc, peer->node, &msg);
	}
	msg = (struct control_msg){ CONTROL_PRE_REQUEST, .ours = step->next.mine, .text = "" };
	if (step->actions & WIREUP_SEND_REQUEST) {
		msg.kind = CONTROL_REQUEST;
		msg.text = peer->route->name;
		msg.bytes = own_address(peer->route);
	}
	if (step->actions & (WIREUP_SEND_REQUEST | WIREUP_SEND_PRE_REQUEST))
		sent = sent && control_send(peer->dc, peer->node, &msg);
	return sent;
}

unsigned connect_seconds(const struct dconn *dc)
{
	const unsigned seconds = dc->options.connect_timeout;

	return dc->options.fallback ? seconds - seconds / 2 : seconds;
}

/*
 * Only the node that dialled has a time limit, since only it knows that the other is up. It counts
 * ticks, so that if this process is stopped, however long, that counts as one second.
 */
static void update_timer(struct peer *peer, unsigned actions)
{
	if (peer->wireup.phase != WIREUP_GREETED || !peer->link || route_is_relay(peer->route)) {
		evtimer_del(peer->tick);
	} else if (actions & WIREUP_DIAL) {
		peer->seconds_left = connect_seconds(peer->dc);
		timer_start(peer->tick, 1000);
	}
}

static void announce_link(struct peer *peer)
{
	const struct dconn_options *options = &peer->dc->options;

	fallback_on_connected(peer);
	if (options->on_connected)
		options->on_connected(options->context, peer->node);
}

static void announce_failure(struct peer *peer, const struct connect_input *input, const char *why)
{
	const struct dconn_options *options = &peer->dc->options;

	if (input->event.kind != WIREUP_GONE && options->on_unreachable)
		options->on_unreachable(options->context, peer->node, why);
	peer->dc->hooks->on_peer_failed(peer);
}

/* Records a failure, and tells the layers above and the user what has happened. */
static void report_outcome(struct peer *peer, const struct connect_input *input,
			   const struct wireup *before, unsigned actions)
{
	const enum wireup_event_kind kind = input->event.kind;
	const bool is_failure = kind == WIREUP_DIAL_FAILED || kind == WIREUP_PEER_FAILED;
	const bool failed = is_failure && (actions || before->phase != peer->wireup.phase);
	const char *why = input->why;

	if (kind == WIREUP_DROPPED || kind == WIREUP_PEER_CLOSED)
		why = fallback_explain_drop(peer, kind, why);
	if (failed || (actions & WIREUP_RULE_OUT))
		why = fallback_on_failure(peer, input->failure, why);
	else if (kind == WIREUP_EXHAUSTED && peer->fallback.reasons)
		why = peer->fallback.reasons->text;
	if (actions & WIREUP_HANG_UP)
		peer->dc->hooks->on_link_lost(peer);
	if ((before->phase == WIREUP_CONNECTED) != (peer->wireup.phase == WIREUP_CONNECTED) ||
	    (actions & WIREUP_GIVE_UP))
		peer->dc->hooks->on_link_changed(peer);
	if (actions & WIREUP_GIVE_UP)
		announce_failure(peer, input, why);
	else if (actions & WIREUP_REPLAY)
		announce_link(peer);
	if (kind == WIREUP_EXHAUSTED || (failed && input->event.recourse == WIREUP_NO_RECOURSE))
		fallback_reset(&peer->fallback);
}

static struct wireup_route describe(const struct route *route)
{
	if (!route)
		return (struct wireup_route){ .id = MAX_ROUTES };
	return (struct wireup_route){
		.id = route->id,
		.one_sided = route->transport &&
			     route->module.backend->connect == DCONN_CONNECT_ONE_SIDED,
	};
}

/* Fills in the event's route and recourse. This is where backends are opened on first need. */
static void complete(struct peer *peer, struct connect_input *input)
{
	struct wireup_event *event = &input->event;
	const enum wireup_phase phase = peer->wireup.phase;
	struct route *route = NULL;

	if (event->kind == WIREUP_REQUEST && phase != WIREUP_FAILED) {
		route = routes_find(peer->dc->routes, input->route_name);
		if (route)
			route_start(route);
	} else if (event->kind == WIREUP_WANT && phase == WIREUP_INIT) {
		route = fallback_choose(peer);
		event->kind = route ? WIREUP_WANT : WIREUP_EXHAUSTED;
	} else if (event->kind == WIREUP_PRE_REQUEST) {
		route = fallback_choose(peer);
		route = route ? route : routes_choose(peer->dc->routes, 0);
	}
	event->route = describe(route);
	event->recourse = fallback_recourse(peer, input->failure);
}

static struct connect_input plain_input(enum wireup_event_kind kind, enum failure failure,
					const char *why)
{
	return (struct connect_input){
		.event.kind = kind, .route_name = "", .failure = failure, .why = why
	};
}

/* Returns the actions taken. If another event follows from them, *input becomes that. */
static unsigned apply_once(struct peer *peer, struct connect_input *input, bool *again,
			   struct dconn_error *error)
{
	const struct wireup before = peer->wireup;
	struct wireup_step step;
	bool linked, told;

	complete(peer, input);
	pthread_mutex_lock(&peer->lock);
	input->event.pending = stream_is_pending(&peer->stream);
	input->event.loaded = stream_is_loaded(&peer->stream);
	step = wireup_transition(before, input->event);
	peer->wireup = step.next;
	linked = act_on_link(peer, step.actions, input, error);
	pthread_mutex_unlock(&peer->lock);

	told = act_on_sideband(peer, &step, input);
	update_timer(peer, step.actions);
	report_outcome(peer, input, &before, linked ? step.actions : step.actions & WIREUP_HANG_UP);
	*again = !linked || !told || (step.actions & WIREUP_WANT_NEXT);
	if (!told)
		*input = plain_input(WIREUP_GONE, FAILURE_FOR_GOOD, "");
	else if (!linked)
		*input = plain_input(WIREUP_DIAL_FAILED, fallback_classify_refusal(peer),
				     error->text);
	else
		*input = plain_input(WIREUP_WANT, FAILURE_OF_ROUTE, "no backend is left");
	return step.actions;
}

/*
 * A dial also fails in an outage, which is no fault of its route. So the failure waits until the
 * sideband has shown which it was. The next route would need the sideband in any case.
 */
static bool hold_failure(struct peer *peer, const struct connect_input *input)
{
	struct outage *outage = &peer->outage;

	if (input->event.kind != WIREUP_DIAL_FAILED || input->is_certain ||
	    peer->wireup.phase != WIREUP_GREETED || !peer->dc->options.fallback || !peer->route ||
	    !peer->route->transport || route_is_relay(peer->route) || !outage_check(peer))
		return false;
	free(outage->held_why);
	outage->held_why = strdup(input->why);
	outage->held_failure = (int)input->failure;
	outage->attempt = peer->wireup.mine;
	if (!outage->held_why)
		return false;
	evtimer_del(peer->tick);
	pthread_mutex_lock(&peer->lock);
	peer_hang_up(peer);
	pthread_mutex_unlock(&peer->lock);
	return true;
}

bool connect_apply(struct peer *peer, struct connect_input input)
{
	struct dconn_error error;
	bool again = false;
	unsigned actions;

	if (input.event.kind == WIREUP_ACK && peer->wireup.phase == WIREUP_GREETED && !peer->link)
		return false; /* its failure is held */
	actions = hold_failure(peer, &input) ? 0 : apply_once(peer, &input, &again, &error);
	while (again && !hold_failure(peer, &input))
		apply_once(peer, &input, &again, &error);
	return !(actions & WIREUP_REJECT);
}

void connect_on_answer(struct peer *peer, bool was_late)
{
	struct outage *outage = &peer->outage;
	char *why = outage->held_why;
	struct connect_input input =
		plain_input(was_late ? WIREUP_DROPPED : WIREUP_DIAL_FAILED,
			    (enum failure)outage->held_failure, why ? why : "the network was down");

	outage->held_why = NULL;
	input.is_certain = true;
	if (outage->attempt == peer->wireup.mine &&
	    (why || (was_late && peer->wireup.phase == WIREUP_GREETED)))
		connect_apply(peer, input);
	free(why);
}

void connect_on(struct peer *peer, enum wireup_event_kind kind, const char *why)
{
	connect_apply(peer, plain_input(kind, FAILURE_OF_ROUTE, why));
}

void connect_on_failure(struct peer *peer, enum failure failure, const char *why)
{
	connect_apply(peer, plain_input(WIREUP_DIAL_FAILED, failure, why));
}

void connect_on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;
	struct dconn_error why;

	if (--peer->seconds_left) {
		if (peer->dc->options.fallback)
			outage_check(peer);
		timer_start(peer->tick, 1000);
		return;
	}
	error_set(&why, "%s: timed out after %u s", peer->route->name, connect_seconds(peer->dc));
	connect_on_failure(peer, FAILURE_BY_TIMEOUT, why.text);
}

static void disconnect_if_drained(struct peer *peer)
{
	if (!peer->disconnecting || peer_settle(peer))
		return;
	peer->disconnecting = false;
	connect_on(peer, WIREUP_DISCONNECT, "closed on request");
}

void connect_close_when_drained(struct peer *peer)
{
	peer->disconnecting = true;
	disconnect_if_drained(peer);
}

void connect_on_confirmed(struct peer *peer)
{
	if (peer->wireup.restarts)
		connect_on(peer, WIREUP_CONFIRMED, "");
	peer->dc->hooks->on_confirmed(peer);
	disconnect_if_drained(peer);
}
