#include "lib/connect.h"

#include "lib/flush.h"
#include "lib/group.h"
#include "lib/notice.h"
#include "util/clock.h"
#include "util/text.h"

static struct bytes own_address(const struct dconn *dc)
{
	struct bytes address;

	address.data = dc->module.backend->address(dc->transport, &address.size);
	return address;
}

static struct dconn_link *dial(const struct dconn *dc, const struct connect_input *input,
			       struct dconn_error *error)
{
	const struct dconn_backend *backend = dc->module.backend;
	struct dconn_link *link;
	struct dconn_error why;

	if (strcmp(input->backend, backend->name) != 0) {
		error_set(error, "one node uses %s and the other %s", backend->name,
			  input->backend);
		return NULL;
	}
	link = backend->dial(dc->transport, input->address.data, input->address.size, &why);
	if (!link)
		error_set(error, "%s %s", backend->name, why.text);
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
	struct bytes address = own_address(peer->dc);
	struct dconn_blob *payload = NULL;

	if (kind == FRAME_REPLY && peer->wireup.one_sided &&
	    payload_copy(address.data, address.size, &payload) != DCONN_OK)
		return false;
	peer_write_frame(peer, frame, payload);
	dconn_blob_release(payload);
	return true;
}

static void replay(struct peer *peer)
{
	const struct parcel *parcel;

	peer->was_connected = true;
	if (peer->stream.received) /* the last receipt may have gone down with the last link */
		peer_write_receipt(peer);
	TAILQ_FOREACH(parcel, &peer->stream.unconfirmed, by_number)
		peer_write_parcel(peer, parcel);
}

/* The actions that need the lock. False if the link could not be made. */
static bool act_on_link(struct peer *peer, unsigned actions, const struct connect_input *input,
			struct dconn_error *error)
{
	if ((actions & WIREUP_HANG_UP) && peer->link) {
		peer->dc->module.backend->hang_up(peer->link);
		peer->link = NULL;
	}
	if ((actions & WIREUP_DIAL) && !take_link(peer, dial(peer->dc, input, error)))
		return false;
	if (actions & WIREUP_ADOPT)
		take_link(peer, input->link);
	if ((actions & WIREUP_SEND_REPLY) && !write_greeting(peer, FRAME_REPLY))
		return error_set(error, "out of memory");
	if (actions & WIREUP_SEND_ACK)
		write_greeting(peer, FRAME_ACK);
	if (actions & WIREUP_REPLAY)
		replay(peer);
	if (actions & WIREUP_GIVE_UP)
		stream_clear(&peer->stream);
	return true;
}

/* False if out of memory. */
static bool act_on_sideband(struct peer *peer, const struct wireup_step *step, const char *why)
{
	struct notice notice = { .ours = step->told_mine, .yours = step->told_theirs, .text = why };
	bool sent = true;

	if (step->actions & (WIREUP_TELL_CLOSED | WIREUP_TELL_FAILED)) {
		notice.kind = step->actions & WIREUP_TELL_CLOSED ? NOTICE_CLOSED : NOTICE_FAILED;
		sent = notice_send(peer->dc, peer->node, &notice);
	}
	if (step->actions & WIREUP_SEND_REQUEST) {
		notice = (struct notice){ .kind = NOTICE_REQUEST,
					  .ours = step->next.mine,
					  .text = peer->dc->module.backend->name,
					  .address = own_address(peer->dc) };
		sent = sent && notice_send(peer->dc, peer->node, &notice);
	}
	return sent;
}

/*
 * Only the node that dialled keeps time: it knows that the other is up. It counts ticks, so that
 * a pause of its own, however long, counts as one second.
 */
static void keep_time(struct peer *peer, unsigned actions)
{
	if (peer->wireup.phase != WIREUP_GREETED) {
		evtimer_del(peer->tick);
	} else if (actions & WIREUP_DIAL) {
		peer->seconds_left = peer->dc->options.connect_timeout;
		timer_start(peer->tick, 1000);
	}
}

static void announce_failure(struct peer *peer, const struct connect_input *input)
{
	const struct dconn_options *options = &peer->dc->options;

	if (input->event.kind != WIREUP_GONE && options->on_unreachable)
		options->on_unreachable(options->context, peer->node, input->why);
	groups_on_peer_failed(peer->dc);
	if (peer->flush_mark)
		flush_on_settled(peer, DCONN_EUNREACH);
}

static struct connect_input plain_input(enum wireup_event_kind kind, const char *why)
{
	return (struct connect_input){ .event.kind = kind, .backend = "", .why = why };
}

/* Returns the actions taken. If one of them failed, *input becomes the event that says so. */
static unsigned apply_once(struct peer *peer, struct connect_input *input, bool *again,
			   struct dconn_error *error)
{
	struct wireup_step step;
	bool linked, told;

	pthread_mutex_lock(&peer->lock);
	input->event.pending = stream_is_pending(&peer->stream);
	step = wireup_transition(peer->wireup, input->event);
	peer->wireup = step.next;
	linked = act_on_link(peer, step.actions, input, error);
	pthread_mutex_unlock(&peer->lock);

	told = act_on_sideband(peer, &step, input->why);
	keep_time(peer, step.actions);
	if (step.actions & WIREUP_GIVE_UP)
		announce_failure(peer, input);
	*again = !linked || !told;
	if (!told)
		*input = plain_input(WIREUP_GONE, "");
	else if (!linked)
		*input = plain_input(WIREUP_DIAL_FAILED, error->text);
	return step.actions;
}

bool connect_apply(struct peer *peer, struct connect_input input)
{
	struct dconn_error error;
	bool again;
	unsigned actions = apply_once(peer, &input, &again, &error);

	while (again)
		apply_once(peer, &input, &again, &error);
	return !(actions & WIREUP_REJECT);
}

void connect_on(struct peer *peer, enum wireup_event_kind kind, const char *why)
{
	connect_apply(peer, plain_input(kind, why));
}

void connect_on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct peer *peer = argument;
	struct dconn_error why;

	if (--peer->seconds_left) {
		timer_start(peer->tick, 1000);
		return;
	}
	error_set(&why, "%s: timed out after %u s", peer->dc->module.backend->name,
		  peer->dc->options.connect_timeout);
	connect_on(peer, WIREUP_DIAL_FAILED, why.text);
}
