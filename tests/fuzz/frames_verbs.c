/*
 * The packets of a verbs link, as its inbox joins them into frames. This file stands in for the
 * rest of the backend. A header whose first byte is 0 is a stranger's.
 */
#include "../../plugins/verbs/link.h"
#include "../../plugins/verbs/work.h"
#include "parts.h"

enum action {
	PACKET,   /* arrives */
	COMPLETE, /* the oldest read */
	ANSWER,   /* the outbox sends the counts that are owed */
	ACTIONS,
};

static struct {
	struct link link;
	struct buffer reads[MOST_OFFERS]; /* a ring */
	unsigned posted, completed;
	size_t arrived, delivered; /* bytes */
} test;

static bool admits(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE])
{
	return header[0] != 0;
}

/* No byte is delivered that did not arrive. */
void link_deliver(struct link *link, const uint8_t header[DCONN_HEADER_SIZE],
		  struct dconn_blob *payload)
{
	require(!payload || admits(NULL, header));
	test.delivered += payload ? payload->size : 0;
	require(test.delivered <= test.arrived);
}

void link_fail(struct link *link, const char *why)
{
	link->failed = true;
}

void link_on_goodbye(struct link *link)
{
	link->phase = LINK_ENDED;
}

bool outbox_on_counts(struct outbox *outbox, unsigned credits, unsigned pulled)
{
	return credits <= MOST_CREDITS && pulled <= MOST_OFFERS;
}

void work_defer(struct link *link)
{
}

struct buffer *work_take(struct link *link, enum purpose purpose, size_t size)
{
	struct buffer *buffer = &test.reads[test.posted % MOST_OFFERS];

	require(size > 0 && size <= CHUNK_SIZE && test.posted - test.completed < MOST_OFFERS);
	*buffer = (struct buffer){ .bytes = calloc(size, 1), .size = (uint32_t)size };
	require(buffer->bytes);
	return buffer;
}

void work_transfer(struct buffer *buffer, enum ibv_wr_opcode opcode, struct place place)
{
	test.posted++;
}

static void complete_read(void)
{
	const struct buffer *buffer = &test.reads[test.completed++ % MOST_OFFERS];

	test.arrived += buffer->size;
	if (!test.link.failed)
		inbox_on_pulled(&test.link, buffer);
	free(buffer->bytes);
}

static void take(struct step step)
{
	const enum action action = step.kind % ACTIONS;

	if (action == PACKET) {
		test.arrived += step.body.rest.size;
		inbox_on_packet(&test.link, step.body.rest.data, step.body.rest.size);
		inbox_pull(&test.link);
	} else if (action == ANSWER) {
		test.link.inbox.credits_owed = test.link.inbox.pulls_owed = 0;
	} else if (test.completed < test.posted) {
		complete_read();
	}
	require(test.link.inbox.credits_owed <= MOST_CREDITS);
}

static void run(struct bytes input)
{
	static struct dconn_host host = { .admits = admits };
	static struct dconn_transport transport = { .host = &host };

	memset(&test, 0, sizeof(test));
	test.link.transport = &transport;
	script_play(input, take);
	test.link.failed = true;
	while (test.completed < test.posted)
		complete_read();
	inbox_clear(&test.link.inbox);
}

static struct writer packet_of(enum packet_kind kind)
{
	const uint8_t prefix[PACKET_PREFIX] = { [AT_KIND] = (uint8_t)kind };
	struct writer packet = { 0 };

	write_raw(&packet, prefix, sizeof(prefix));
	return packet;
}

static struct writer frame_of(uint32_t size)
{
	static const uint8_t header[DCONN_HEADER_SIZE] = { 1 };
	struct writer packet = packet_of(PACKET_FRAME);

	write_u32(&packet, size);
	write_raw(&packet, header, sizeof(header));
	return packet;
}

/* An empty frame. Then one with a byte in its first packet, a byte in the next, and two offers. */
static void make_seeds(void)
{
	static const uint8_t place[PLACE_SIZE];
	const uint32_t offered = 100, size = 2 + 2 * offered;
	struct writer seed = { 0 }, packet = frame_of(0);

	script_add_written(&seed, PACKET, 0, &packet);
	packet = frame_of(size);
	write_u8(&packet, 'a');
	script_add_written(&seed, PACKET, 0, &packet);
	packet = packet_of(PACKET_BYTES);
	write_u8(&packet, 'b');
	script_add_written(&seed, PACKET, 0, &packet);
	for (unsigned i = 0; i < 2; i++) {
		packet = packet_of(PACKET_OFFER);
		write_u32(&packet, offered);
		write_raw(&packet, place, sizeof(place));
		script_add_written(&seed, PACKET, 0, &packet);
		script_add(&seed, COMPLETE, 0, NO_BYTES);
	}
	script_add(&seed, ANSWER, 0, NO_BYTES);
	run(writer_bytes(&seed));
	require(test.delivered == size);
	sow(&seed);
}

const struct part frames_verbs = { .run = run, .make_seeds = make_seeds };
