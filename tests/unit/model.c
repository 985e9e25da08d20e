#include "model.h"

#include <string.h>

#include "lib/wireup/wireup.h"

enum {
	NOTE_DATA = 100,
	NOTE_CONFIRM,
};

/* The number in the note of a failure. */
enum {
	TRY_NEXT,
	TRY_TURNING,
	TRY_NOTHING,
};

/* Far above what the budgets need: a protocol that gets here chases its own tail. */
#define MAX_ATTEMPT 12

/* One move in the making. */
struct scene {
	struct world *world;
	unsigned node;
	struct peer *self;
	struct wire *arrival; /* the link that the frame in hand came on */
	uint8_t advice;       /* of the failure in hand */
	struct outcome outcome;
};

static void violate(struct scene *scene, const char *rule)
{
	if (!scene->outcome.violation)
		scene->outcome.violation = rule;
}

static void push(struct scene *scene, struct fifo *fifo, struct note note)
{
	if (fifo->count == MODEL_QUEUE)
		violate(scene, "a queue of the model is full");
	else
		fifo->notes[fifo->count++] = note;
}

static struct note pop(struct fifo *fifo)
{
	const struct note first = fifo->notes[0];

	fifo->count--;
	memmove(fifo->notes, fifo->notes + 1, fifo->count * sizeof(first));
	fifo->notes[fifo->count] = (struct note){ 0 };
	return first;
}

static bool is_one_sided(const struct world *world, uint8_t route)
{
	return world->one_sided >> route & 1;
}

/* The number of routes if none is left. */
static uint8_t first_route(const struct world *world, unsigned excluded)
{
	uint8_t route = 0;

	while (route < world->routes && excluded >> route & 1)
		route++;
	return route;
}

static bool has_link(const struct peer *peer)
{
	return peer->phase == WIREUP_GREETED || peer->phase == WIREUP_CONNECTED;
}

static bool is_pending(const struct peer *peer)
{
	return peer->confirmed < peer->sent;
}

/* MODEL_LINKS if the node holds none. */
static unsigned held_wire(const struct world *world, unsigned node)
{
	unsigned i = 0;

	while (i < MODEL_LINKS && !world->wires[i].held[node])
		i++;
	return i;
}

static unsigned count_held(const struct world *world, unsigned node)
{
	unsigned count = 0;

	for (unsigned i = 0; i < MODEL_LINKS; i++)
		count += world->wires[i].held[node];
	return count;
}

static void transmit(struct scene *scene, uint8_t kind, uint8_t number)
{
	const unsigned i = held_wire(scene->world, scene->node);

	if (i == MODEL_LINKS)
		violate(scene, "a frame was sent with no link");
	else if (!scene->world->wires[i].broken)
		push(scene, &scene->world->wires[i].from[scene->node],
		     (struct note){ kind, scene->self->mine, scene->self->theirs, number });
}

/* What this end sent may still arrive. What was sent to it will not. */
static void close_end(struct wire *wire, unsigned node)
{
	wire->held[node] = false;
	wire->broken = true;
	wire->from[!node] = (struct fifo){ 0 };
}

static void hang_up(struct scene *scene)
{
	const unsigned i = held_wire(scene->world, scene->node);

	if (i == MODEL_LINKS)
		violate(scene, "a node hung up with no link");
	else
		close_end(&scene->world->wires[i], scene->node);
}

static void dial(struct scene *scene)
{
	struct wire *wire = &scene->world->wires[MODEL_LINKS - 1]; /* the free ones come last */

	if (wire->name[0]) {
		violate(scene, "the model is out of links");
		return;
	}
	wire->name[0] = scene->node + 1;
	wire->name[1] = scene->self->mine;
	wire->name[2] = scene->self->theirs;
	wire->route = scene->self->route;
	wire->held[scene->node] = true;
}

static void adopt(struct scene *scene)
{
	if (!scene->arrival || is_one_sided(scene->world, scene->arrival->route))
		violate(scene, "a node adopted a link that it was not offered");
	else
		scene->arrival->held[scene->node] = true;
}

/* A one-sided backend has no link to close. A node that holds this one learns of it as a drop. */
static void reject(struct scene *scene)
{
	if (!scene->arrival) {
		violate(scene, "a node rejected what came on no link");
	} else if (!is_one_sided(scene->world, scene->arrival->route)) {
		scene->arrival->broken = true;
		scene->arrival->from[!scene->node] = (struct fifo){ 0 };
	}
}

static void tell(struct scene *scene, uint8_t kind, uint64_t mine, uint64_t theirs, uint8_t number)
{
	push(scene, &scene->world->sideband[scene->node],
	     (struct note){ kind, mine, theirs, number });
}

static void act_on_sideband(struct scene *scene, const struct wireup_step *step)
{
	if (step->actions & WIREUP_TELL_CLOSED)
		tell(scene, WIREUP_PEER_CLOSED, step->told_mine, step->told_theirs, 0);
	if (step->actions & WIREUP_TELL_FAILED)
		tell(scene, WIREUP_PEER_FAILED, step->told_mine, step->told_theirs,
		     step->next.phase == WIREUP_FAILED ? TRY_NOTHING : scene->advice);
	if (step->actions & WIREUP_SEND_PRE_REQUEST)
		tell(scene, WIREUP_PRE_REQUEST, scene->self->mine, 0, 0);
	if (step->actions & WIREUP_SEND_REQUEST) {
		tell(scene, WIREUP_REQUEST, scene->self->mine, 0, scene->self->route);
		scene->self->last_request = scene->self->mine;
		scene->world->closed_idle = false;
	}
}

static void act(struct scene *scene, const struct wireup_step *step)
{
	if (step->actions & WIREUP_HANG_UP)
		hang_up(scene);
	act_on_sideband(scene, step);
	if (step->actions & WIREUP_DIAL)
		dial(scene);
	if (step->actions & WIREUP_ADOPT)
		adopt(scene);
	if (step->actions & WIREUP_SEND_REPLY)
		transmit(scene, WIREUP_REPLY, 0);
	if (step->actions & WIREUP_SEND_ACK)
		transmit(scene, WIREUP_ACK, 0);
	if (step->actions & WIREUP_REPLAY)
		for (uint8_t i = scene->self->confirmed; i < scene->self->sent; i++)
			transmit(scene, NOTE_DATA, i + 1);
	if (step->actions & WIREUP_REJECT)
		reject(scene);
}

static unsigned request_sights(struct wireup before, struct wireup_event event, unsigned actions)
{
	if (event.theirs <= before.theirs)
		return SAW_DUPLICATE_REQUEST;
	if (before.phase == WIREUP_EP_SENT && before.route.id != event.route.id)
		return SAW_CROSSED_ROUTES;
	if (before.phase == WIREUP_EP_SENT)
		return actions & WIREUP_DIAL ? SAW_CROSSED_AND_DIALLED : SAW_CROSSED_AND_WAITED;
	return 0;
}

static unsigned sights_of(struct wireup before, struct wireup_event event,
			  const struct wireup_step *step)
{
	if (event.kind == WIREUP_REQUEST)
		return request_sights(before, event, step->actions);
	if (event.kind == WIREUP_PRE_REQUEST)
		return step->actions ? SAW_PRE_REQUEST : 0;
	if (step->actions & WIREUP_WANT_NEXT)
		return SAW_NEXT_ROUTE;
	if (step->next.early != before.early)
		return SAW_EARLY_ACK;
	if (step->actions & WIREUP_REJECT)
		return SAW_STALE_GREETING;
	return step->actions & WIREUP_GIVE_UP ? SAW_GIVING_UP : 0;
}

static enum wireup_recourse recourse_of(const struct scene *scene)
{
	const unsigned spent = scene->self->ruled_out | 1U << scene->self->route;

	if (scene->advice == TRY_TURNING)
		return WIREUP_TURN;
	if (scene->advice == TRY_NEXT && first_route(scene->world, spent) < scene->world->routes)
		return WIREUP_NEXT_ROUTE;
	return WIREUP_NO_RECOURSE;
}

static struct wireup_event event_of(const struct scene *scene, enum wireup_event_kind kind,
				    struct note note)
{
	const uint8_t route = kind == WIREUP_REQUEST
				      ? note.number
				      : first_route(scene->world, scene->self->ruled_out);

	return (struct wireup_event){ kind,
				      note.sender,
				      note.receiver,
				      is_pending(scene->self),
				      { route, is_one_sided(scene->world, route) },
				      .recourse = recourse_of(scene) };
}

static void remember_failures(struct peer *self, struct wireup before, struct wireup_event event,
			      unsigned actions)
{
	const bool failed =
		(event.kind == WIREUP_DIAL_FAILED || event.kind == WIREUP_PEER_FAILED) &&
		self->phase != before.phase;

	if (actions & WIREUP_RULE_OUT)
		self->ruled_out |= 1 << before.route.id;
	else if (failed && event.recourse == WIREUP_TURN)
		self->turned |= 1 << before.route.id;
	else if (failed)
		self->ruled_out = self->turned = 0;
}

static unsigned feed_once(struct scene *scene, enum wireup_event_kind kind, struct note note)
{
	struct peer *self = scene->self;
	const struct wireup before = {
		.phase = self->phase,
		.route = { self->route, is_one_sided(scene->world, self->route) },
		.outranks = scene->node == 1,
		.restarts = self->restarts,
		.mine = self->mine,
		.theirs = self->theirs,
		.early = self->early,
	};
	const struct wireup_event event = event_of(scene, kind, note);
	const struct wireup_step step = wireup_transition(before, event);

	self->phase = step.next.phase;
	self->route = step.next.route.id;
	self->restarts = step.next.restarts;
	self->mine = step.next.mine;
	self->theirs = step.next.theirs;
	self->early = step.next.early;
	if (before.phase != WIREUP_INIT && self->phase == WIREUP_INIT)
		scene->world->closed_idle = true;
	scene->outcome.sights |= sights_of(before, event, &step);
	remember_failures(self, before, event, step.actions);
	act(scene, &step);
	return step.actions;
}

/* `note` supplies the attempts, for the kinds that name them. */
static void feed(struct scene *scene, enum wireup_event_kind kind, struct note note)
{
	if (feed_once(scene, kind, note) & WIREUP_WANT_NEXT)
		feed_once(scene, WIREUP_WANT, (struct note){ 0 });
}

static void feed_local(struct scene *scene, enum wireup_event_kind kind)
{
	feed(scene, kind, (struct note){ 0 });
}

static void take_data(struct scene *scene, uint8_t number)
{
	struct peer *self = scene->self;

	if (number <= self->delivered)
		scene->outcome.sights |= SAW_DUPLICATE_DATA;
	else if (number == self->delivered + 1)
		self->delivered++;
	else
		violate(scene, "a message overtook another");
	self->owes_confirmation = true;
}

static void take_stream_frame(struct scene *scene, struct note note)
{
	struct peer *self = scene->self;

	if (!has_link(self) || note.sender != self->theirs || note.receiver != self->mine) {
		scene->outcome.sights |= SAW_STALE_DATA;
		reject(scene);
		return;
	}
	if (self->phase == WIREUP_GREETED)
		feed(scene, WIREUP_ACK, note);
	if (note.kind == NOTE_DATA) {
		take_data(scene, note.number);
	} else if (note.number > self->confirmed) {
		self->confirmed = note.number;
		feed_local(scene, WIREUP_CONFIRMED);
	}
}

static void take_frame(struct scene *scene, struct wire *wire)
{
	const struct note note = pop(&wire->from[!scene->node]);

	scene->arrival = wire;
	wire->heard = true;
	if (note.kind >= NOTE_DATA)
		take_stream_frame(scene, note);
	else if (wire->route != scene->self->route)
		reject(scene);
	else
		feed(scene, note.kind, note);
}

static void take_sideband(struct scene *scene)
{
	const struct note note = pop(&scene->world->sideband[!scene->node]);

	if (note.kind == WIREUP_PEER_FAILED)
		scene->advice = note.number;
	feed(scene, note.kind, note);
}

static void send_message(struct scene *scene)
{
	scene->world->budget.sends[scene->node]--;
	scene->self->sent++;
	if (scene->self->phase == WIREUP_CONNECTED)
		transmit(scene, NOTE_DATA, scene->self->sent);
	else
		feed_local(scene, WIREUP_WANT);
}

static void cut(struct wire *wire)
{
	wire->broken = true;
	wire->from[0] = wire->from[1] = (struct fifo){ 0 };
}

static void inject_fault(struct scene *scene, enum move_kind kind)
{
	struct world *world = scene->world;

	world->budget.faults--;
	if (kind == MOVE_DUPLICATE) {
		world->budget.duplicates--;
		tell(scene, WIREUP_REQUEST, scene->self->last_request, 0, 0);
	} else if (kind == MOVE_DROP) {
		world->budget.drops--;
		cut(&world->wires[held_wire(world, scene->node)]);
	} else if (kind == MOVE_DISCONNECT) {
		world->budget.disconnects--;
		feed_local(scene, WIREUP_DISCONNECT);
	} else {
		world->budget.dial_failures--;
		world->dial_failed = true;
		if (world->may_turn &&
		    !((world->one_sided | scene->self->turned) >> scene->self->route & 1))
			scene->advice = TRY_TURNING;
		feed_local(scene, WIREUP_DIAL_FAILED);
	}
}

static void play(struct scene *scene, struct move move)
{
	switch (move.kind) {
	case MOVE_SIDEBAND:
		take_sideband(scene);
		break;
	case MOVE_FRAME:
		take_frame(scene, &scene->world->wires[move.wire]);
		break;
	case MOVE_NOTICE_DROP:
		feed_local(scene, WIREUP_DROPPED);
		break;
	case MOVE_CONFIRM:
		scene->self->owes_confirmation = false;
		transmit(scene, NOTE_CONFIRM, scene->self->delivered);
		break;
	case MOVE_LOSE_STALE:
		cut(&scene->world->wires[move.wire]);
		break;
	case MOVE_SEND:
		send_message(scene);
		break;
	case MOVE_CONNECT:
		scene->world->budget.connects--;
		feed_local(scene, WIREUP_WANT);
		break;
	default:
		inject_fault(scene, move.kind);
	}
}

static bool matters(const struct wire *wire)
{
	return wire->held[0] || wire->held[1] || wire->from[0].count || wire->from[1].count;
}

static void swap_wires(struct wire *left, struct wire *right)
{
	const struct wire spare = *left;

	*left = *right;
	*right = spare;
}

/* Frees the links that can no longer matter, and sorts the others by name, free ones last. */
static void tidy(struct wire *wires)
{
	for (unsigned i = 0; i < MODEL_LINKS; i++) {
		if (!wires[i].name[0])
			continue;
		if (!matters(&wires[i]))
			wires[i] = (struct wire){ 0 };
		for (unsigned j = i; j && memcmp(wires[j - 1].name, wires[j].name, 3) < 0; j--)
			swap_wires(&wires[j - 1], &wires[j]);
	}
}

struct outcome move_make(struct world *world, struct move move)
{
	struct scene scene = { .world = world,
			       .node = move.node,
			       .self = &world->peers[move.node] };

	play(&scene, move);
	tidy(world->wires);
	if (count_held(world, move.node) != has_link(scene.self))
		violate(&scene, "a node's links do not fit its phase");
	if (scene.self->mine > MAX_ATTEMPT)
		violate(&scene, "the attempts do not end");
	if (scene.self->phase == WIREUP_FAILED && (!world->dial_failed || world->last_is_sure))
		violate(&scene, "a node gave up, though a route was left");
	return scene.outcome;
}

/* A dial fails before the peer has heard from it, or times out in the wait for the ACK. */
static bool dial_may_fail(const struct wire *wire, const struct peer *self, unsigned node)
{
	return wire->name[0] == node + 1 && (!wire->heard || self->phase == WIREUP_GREETED);
}

static bool fault_is_possible(const struct world *world, struct move move)
{
	const struct peer *self = &world->peers[move.node];

	if (move.kind == MOVE_DUPLICATE)
		return world->budget.duplicates && self->last_request;
	if (!has_link(self))
		return false;
	const struct wire *wire = &world->wires[held_wire(world, move.node)];

	if (move.kind == MOVE_DROP)
		return world->budget.drops && !wire->broken;
	if (move.kind == MOVE_DISCONNECT)
		return world->budget.disconnects;
	if (world->last_is_sure && self->route == world->routes - 1)
		return false;
	return world->budget.dial_failures && dial_may_fail(wire, self, move.node);
}

bool move_is_possible(const struct world *world, struct move move)
{
	const struct peer *self = &world->peers[move.node];
	const struct wire *wire = &world->wires[move.wire];

	switch (move.kind) {
	case MOVE_SIDEBAND:
		return world->sideband[!move.node].count;
	case MOVE_FRAME:
		return wire->from[!move.node].count;
	case MOVE_NOTICE_DROP:
		return wire->held[move.node] && wire->broken;
	case MOVE_CONFIRM:
		return self->owes_confirmation && self->phase == WIREUP_CONNECTED;
	case MOVE_LOSE_STALE:
		return wire->broken && wire->from[!move.node].count;
	case MOVE_SEND:
		return world->budget.sends[move.node] && self->phase != WIREUP_FAILED;
	case MOVE_CONNECT:
		return world->budget.connects && self->phase == WIREUP_INIT;
	default:
		return world->budget.faults && fault_is_possible(world, move);
	}
}

bool move_names_wire(enum move_kind kind)
{
	return kind == MOVE_FRAME || kind == MOVE_NOTICE_DROP || kind == MOVE_LOSE_STALE;
}

bool move_is_inevitable(enum move_kind kind)
{
	return kind <= MOVE_CONFIRM;
}

const char *move_name(enum move_kind kind)
{
	static const char *const names[MOVE_KINDS] = {
		[MOVE_SIDEBAND] = "reads the sideband",
		[MOVE_FRAME] = "reads a frame",
		[MOVE_NOTICE_DROP] = "notices a drop",
		[MOVE_CONFIRM] = "confirms",
		[MOVE_LOSE_STALE] = "misses the last frames of a closed link",
		[MOVE_SEND] = "sends",
		[MOVE_CONNECT] = "connects",
		[MOVE_DUPLICATE] = "repeats its request",
		[MOVE_DROP] = "has its link cut",
		[MOVE_DISCONNECT] = "disconnects",
		[MOVE_FAIL_DIAL] = "fails to dial",
	};

	return names[kind];
}

static const char *peer_verdict(const struct peer *self, const struct peer *other)
{
	if (self->phase == WIREUP_ASKED || self->phase == WIREUP_EP_SENT ||
	    self->phase == WIREUP_GREETED)
		return "a node waits for ever";
	if (self->phase == WIREUP_CONNECTED && other->phase != WIREUP_CONNECTED)
		return "only one end is connected";
	if (self->phase == WIREUP_CONNECTED &&
	    (self->theirs != other->mine || self->route != other->route))
		return "the ends are on different links";
	if (self->phase != WIREUP_FAILED && other->delivered != self->sent)
		return "a message was not delivered";
	if (self->phase != WIREUP_FAILED && is_pending(self))
		return "a message was not confirmed";
	return NULL;
}

static const char *link_verdict(const struct world *world)
{
	const struct peer *peers = world->peers;
	const bool connected = peers[0].phase == WIREUP_CONNECTED;
	const bool failed = peers[0].phase == WIREUP_FAILED || peers[1].phase == WIREUP_FAILED;
	const unsigned per_connection = is_one_sided(world, peers[0].route) ? 2 : 1;
	unsigned links = 0;

	for (unsigned i = 0; i < MODEL_LINKS; i++)
		links += world->wires[i].name[0] != 0;
	if (links != connected * per_connection)
		return "a link is left over";
	if (!connected && !failed && !world->closed_idle && peers[0].mine + peers[1].mine > 0)
		return "no connection came of it";
	return NULL;
}

const char *world_verdict(const struct world *world)
{
	const char *verdict = peer_verdict(&world->peers[0], &world->peers[1]);

	if (!verdict)
		verdict = peer_verdict(&world->peers[1], &world->peers[0]);
	return verdict ? verdict : link_verdict(world);
}
