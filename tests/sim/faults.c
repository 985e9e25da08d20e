#include "faults.h"

#include "arena.h"
#include "launcher.h"
#include "network/cut.h"
#include "network/delay.h"
#include "network/link.h"
#include "random.h"
#include "record.h"
#include "scene.h"

#define MOST_FAULTS 16
#define LONGEST_ROUNDS 24

/* `peer` is the node that the victim is talking to. */
typedef void strike_fn(struct node *victim, struct node *peer);

struct fault {
	struct task task;
	struct fault *next_waiting;
	strike_fn *kind;
	struct node *victim, *peer;
};

static struct storm {
	unsigned kinds; /* a bit for each of `strikes` that this run uses; 0 for no fault */
	unsigned crashes_left, temptations_left;
	bool breaks_backends, has_begun;
	struct fault *waiting; /* for a packet */
	unsigned packets_to_spare;
} storm;

static sim_time choose_end(void)
{
	const sim_time longest = LONGEST_ROUNDS * scene.round;
	const sim_time end = now() + (random_one_in(3) ? random_magnitude(scene.round / 16, longest)
						       : random_between(scene.round, longest));

	return end < scene.calm ? end : scene.calm;
}

static void reset_links(struct node *victim, struct node *peer)
{
	links_harm(victim, peer, HARM_RESET);
}

/* It takes the library seconds to find one, which is too many rounds of a quick run. */
static void mute_links(struct node *victim, struct node *peer)
{
	links_harm(victim, peer, scene.round >= 100 * MILLISECOND ? HARM_MUTE : HARM_RESET);
}

static void damage_frames(struct node *victim, struct node *peer)
{
	links_harm(victim, peer, HARM_DAMAGE);
}

static void pause_node(struct node *victim, struct node *peer)
{
	const sim_time end = choose_end();

	if (end > victim->paused_until)
		victim->paused_until = end;
	TRACE("FAULT: n%u pauses for %.6f s", victim->id, (double)(end - now()) / SECOND);
	victim->pauses++;
	tallies[TALLY_PAUSES]++;
}

static void crash_node(struct node *victim, struct node *peer)
{
	const bool killed = random_one_in(2);

	if (!storm.crashes_left)
		return;
	storm.crashes_left--;
	TRACE("FAULT: n%u %s", victim->id, killed ? "is killed" : "vanishes");
	tallies[killed ? TALLY_KILLED : TALLY_VANISHED]++;
	node_crash(victim, killed ? LIFE_KILLED : LIFE_VANISHED);
	for (struct node *node = scene.nodes; node < scene.nodes + scene.node_count; node++)
		if (node_is_alive(node))
			launcher_tell(node, victim);
}

/* Parts the victim from its peer or from all others, or the nodes into two camps. */
static struct cut *choose_cut(const struct node *victim, const struct node *peer)
{
	enum {
		PAIR,
		ALONE,
		CAMPS,
		SHAPES
	} shape = random_below(SHAPES);
	struct cut *cut = cut_create();

	for (dconn_node id = 0; id < scene.node_count && shape != PAIR; id++)
		cut->sides[id] = shape == CAMPS && random_one_in(2) ? SIDE_NEAR : SIDE_FAR;
	cut->sides[victim->id] = SIDE_NEAR;
	cut->sides[peer->id] = SIDE_FAR;
	cut->outward = !random_one_in(4);
	cut->inward = !cut->outward || !random_one_in(3);
	cut->media = random_one_in(2) ? ALL_MEDIA : ALL_BACKENDS;
	cut->end = choose_end();
	return cut;
}

static void partition(struct node *victim, struct node *peer)
{
	struct cut *cut = choose_cut(victim, peer);

	cut_begin(cut, CUT_HOLDS);
	tallies[cut->inward && cut->outward ? TALLY_PARTITIONS : TALLY_ONE_WAY_PARTITIONS]++;
}

static void slow_down(struct node *victim, struct node *peer)
{
	cut_begin(choose_cut(victim, peer), CUT_SLOWS);
	tallies[TALLY_SLOW_SPELLS]++;
}

static void refuse_dials(struct node *victim, struct node *peer)
{
	cut_begin(choose_cut(victim, peer), CUT_REFUSES);
	reset_links(victim, peer);
}

static strike_fn *const strikes[] = {
	reset_links, mute_links, damage_frames, pause_node,
	crash_node,  partition,  slow_down,     refuse_dials,
};

static void strike(struct task *task)
{
	const struct fault *fault = CONTAINER_OF(task, struct fault, task);

	if (now() >= scene.calm || !node_is_alive(fault->victim))
		return;
	storm.has_begun = true;
	fault->kind(fault->victim, fault->peer);
}

static struct fault *create(strike_fn *kind)
{
	struct fault *fault = arena_allocate(1, sizeof(*fault));

	fault->kind = kind;
	return fault;
}

static struct fault *create_any(void)
{
	unsigned kind;

	do
		kind = random_below(COUNT_OF(strikes));
	while (!(storm.kinds >> kind & 1));
	return create(strikes[kind]);
}

/* With no `peer`, any. */
static void aim(struct fault *fault, struct node *victim, struct node *peer)
{
	fault->task.run = strike;
	fault->victim = victim;
	fault->peer = peer ? peer : scene_random_peer(victim);
	agenda_add(&fault->task, now() + random_between(0, 2 * delay_typical()));
}

static void on_due(struct task *task)
{
	struct fault *fault = CONTAINER_OF(task, struct fault, task);

	if (random_one_in(4)) {
		aim(fault, scene_random_node(), NULL);
		return;
	}
	fault->next_waiting = storm.waiting;
	storm.waiting = fault;
	storm.packets_to_spare = random_below(8);
}

void faults_on_packet(struct node *from, struct node *to)
{
	struct fault *fault = storm.waiting;

	if (!fault || storm.packets_to_spare--)
		return;
	storm.waiting = fault->next_waiting;
	storm.packets_to_spare = random_below(8);
	if (random_one_in(2))
		aim(fault, from, to);
	else
		aim(fault, to, from);
}

void faults_tempt(struct node *node)
{
	if (!storm.temptations_left || !random_one_in(4))
		return;
	storm.temptations_left--;
	aim(create_any(), node, NULL);
}

void faults_pause(struct node *node)
{
	aim(create(pause_node), node, NULL);
}

/* It stands from start to end, and so forces a fallback, or a failure. */
static void raise_firewall(void)
{
	const struct node *victim = scene_random_node();
	struct cut *cut = choose_cut(victim, scene_random_peer(victim));
	const bool drops = scene.round >= 100 * MILLISECOND && random_one_in(2);

	cut->media = (unsigned)random_between(1, ALL_BACKENDS);
	cut->end = NEVER;
	cut_begin(cut, drops ? CUT_HOLDS : CUT_REFUSES);
	storm.has_begun = true;
}

/* Each run leaves out some kinds, so that the others come thick enough to meet. */
void faults_plan(void)
{
	storm = (struct storm){ 0 };
	if (random_one_in(20))
		return;
	storm.kinds = (unsigned)random_between(1, (1U << COUNT_OF(strikes)) - 1);
	if (random_one_in(4))
		storm.kinds = 1U << random_below(COUNT_OF(strikes));
	storm.crashes_left = (unsigned)random_magnitude(1, scene.node_count - 1);
	storm.temptations_left = random_below(MOST_FAULTS / 2);
	storm.breaks_backends = scene.fallback && random_one_in(10);
	if (random_one_in(8))
		raise_firewall();
	for (unsigned left = 1 + random_below(MOST_FAULTS); left; left--) {
		struct fault *fault = create_any();

		fault->task.run = on_due;
		agenda_add(&fault->task, random_one_in(8) ? 0 : random_between(0, scene.calm));
	}
}

bool faults_have_begun(void)
{
	return storm.has_begun;
}

bool faults_break_backend(void)
{
	return storm.breaks_backends && random_one_in(3);
}
