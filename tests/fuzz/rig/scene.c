/* A cast of real instances, the queue of what they send each other, and the star's script. */
#include <stdio.h>

#include "../common/world.h"
#include "node.h"

/* A scene that never settles is a fault. */
#define MOST_DELIVERIES 10000

struct letter {
	STAILQ_ENTRY(letter) in_order;
	dconn_node to, subject;
	enum happening happening;
	size_t size;
	uint8_t body[];
};

static struct {
	bool under_way, as_messages, lossy;
	uint8_t flags;
	struct node cast[NODES];
	STAILQ_HEAD(, letter) letters;
	struct writer script;
} scene;

static dconn_node star(void)
{
	return scene.flags & STAR_IS_ONE;
}

void scene_begin(uint8_t flags, bool as_messages)
{
	world_enter();
	scene.under_way = true;
	scene.as_messages = as_messages;
	scene.lossy = false;
	scene.flags = flags;
	STAILQ_INIT(&scene.letters);
	for (dconn_node id = 0; id < NODES; id++)
		node_open(&scene.cast[id], id, flags);
}

void scene_step(dconn_node node, enum happening happening, dconn_node subject, struct bytes body)
{
	const struct step step = { (uint8_t)happening, (uint8_t)subject, reader_of(body) };

	if (node == star())
		script_add(&scene.script, step.kind, step.subject, body);
	node_take(&scene.cast[node], step);
}

void scene_post(dconn_node to, enum happening happening, dconn_node subject, struct bytes body)
{
	struct letter *letter;

	if (!scene.under_way)
		return;
	letter = malloc(sizeof(*letter) + body.size);
	require(letter && body.data);
	*letter = (struct letter){
		.to = to, .subject = subject, .happening = happening, .size = body.size
	};
	memcpy(letter->body, body.data, body.size);
	STAILQ_INSERT_TAIL(&scene.letters, letter, in_order);
}

void scene_post_frame(dconn_node to, uint8_t route, const struct frame *frame, struct bytes payload)
{
	const bool as_message = scene.as_messages && frame->kind == FRAME_MESSAGE;
	uint8_t header[DCONN_HEADER_SIZE];
	struct writer body = { 0 };

	if (!scene.under_way ||
	    (scene.lossy && frame->from == star() && frame->kind == FRAME_MESSAGE))
		return;
	if (as_message) {
		write_u8(&body, (uint8_t)frame->channel);
	} else {
		frame_encode(frame, header);
		write_u8(&body, 0);
		write_u8(&body, route);
		write_raw(&body, header, sizeof(header));
	}
	write_raw(&body, payload.data, payload.size);
	scene_post(to, as_message ? MESSAGE : FRAME, frame->from, writer_bytes(&body));
	writer_free(&body);
}

void scene_lose_messages_of_star(void)
{
	scene.lossy = true;
}

void scene_settle(void)
{
	struct letter *letter;

	for (unsigned count = 0; (letter = STAILQ_FIRST(&scene.letters)); count++) {
		require(count < MOST_DELIVERIES);
		STAILQ_REMOVE_HEAD(&scene.letters, in_order);
		scene_step(letter->to, letter->happening, letter->subject,
			   (struct bytes){ letter->body, letter->size });
		free(letter);
	}
}

/* The star's step moves the clock for all. */
void scene_wait(unsigned ticks, unsigned tick_ms)
{
	for (; ticks > 0; ticks--) {
		scene_step(star(), TIME, 0, BYTES((uint8_t)(tick_ms / 10)));
		for (dconn_node id = 0; id < NODES; id++)
			node_turn(&scene.cast[id]);
		scene_settle();
	}
}

struct writer scene_cut(void)
{
	const struct writer script = scene.script;

	scene.script = (struct writer){ 0 };
	return script;
}

unsigned scene_close(void)
{
	scene_settle();
	scene.under_way = false;
	for (dconn_node id = 0; id < NODES; id++)
		node_close(&scene.cast[id]);
	world_leave();
	return scene.cast[star()].successes;
}

void scene_sow(struct bytes prologue, unsigned successes)
{
	const unsigned acted = scene_close();
	struct writer script = scene_cut(), seed = { 0 };
	const struct bytes steps = writer_bytes(&script);
	unsigned replayed;

	world_enter();
	replayed = rig_play(scene.flags, prologue, steps);
	world_leave();
	if (acted != successes || replayed != successes)
		fprintf(stderr, "with flags %#x: %u successes, and %u in replay, not %u\n",
			scene.flags, acted, replayed, successes);
	require(acted == successes && replayed == successes);
	write_u8(&seed, scene.flags);
	write_raw(&seed, steps.data, steps.size);
	sow(&seed);
	writer_free(&script);
}
