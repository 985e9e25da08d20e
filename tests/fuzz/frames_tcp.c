/*
 * The stream of a tcp link that was accepted, on a socket pair. The first byte is the size of the
 * writes, less one. However it is cut, the frames that come out are the stream that went in.
 */
#include <event2/event.h>
#include <unistd.h>

#include "../../plugins/tcp/tcp.h"
#include "common/world.h"
#include "parts.h"
#include "util/io.h"

#define MOST_WRITES 256

/* What the host does with a frame: the first byte of its header. */
enum fate {
	TAKE = 1,
	HANG_UP,
};

static struct {
	struct reader unseen;    /* of the stream */
	struct dconn_link *link; /* once it is taken, until it is hung up */
	bool over;
} test;

static bool admits(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE])
{
	return header[0] == TAKE || header[0] == HANG_UP;
}

static void dropped(struct dconn_host *host, struct dconn_link *link, bool reached, const char *why)
{
	require(link == test.link);
	tcp_hang_up(link);
	test.link = NULL;
	test.over = true;
}

static void require_next(const uint8_t header[DCONN_HEADER_SIZE], const struct dconn_blob *payload)
{
	const uint32_t size = read_u32(&test.unseen);
	uint8_t expected[DCONN_HEADER_SIZE];

	read_raw(&test.unseen, expected, sizeof(expected));
	require(!test.unseen.failed && memcmp(header, expected, sizeof(expected)) == 0);
	require(size == (payload ? payload->size : 0) && size <= test.unseen.rest.size);
	require(!payload || memcmp(payload->bytes, test.unseen.rest.data, size) == 0);
	test.unseen.rest.data += size;
	test.unseen.rest.size -= size;
}

static bool received(struct dconn_host *host, struct dconn_link *link,
		     const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload)
{
	require(!test.over && (!payload || (test.link && admits(host, header))));
	require_next(header, payload);
	test.over = !admits(host, header);
	if (test.over)
		return false;
	link->node = 1;
	test.link = link;
	if (header[0] == HANG_UP)
		dropped(host, link, true, "");
	return true;
}

/* Returns the other end. */
static int accept_link(struct dconn_transport *transport)
{
	int pair[2];

	world_connect(pair);
	require(tcp_arrive(transport, pair[0]));
	return pair[1];
}

static void feed(int fd, struct event_base *events, struct bytes stream, size_t most)
{
	for (unsigned count = 0; stream.size && count < MOST_WRITES; count++) {
		const size_t size = stream.size < most ? stream.size : most;

		if (!write_all(fd, (struct bytes){ stream.data, size }))
			break;
		world_turn(events);
		stream = (struct bytes){ stream.data + size, stream.size - size };
	}
	close(fd);
	world_turn(events);
}

static void run(struct bytes input)
{
	static struct dconn_transport transport;
	struct dconn_host host = { event_base_new(), .admits = admits, .received = received,
				   .dropped = dropped };
	size_t most;

	require(host.events);
	transport.host = &host;
	memset(&test, 0, sizeof(test));
	test.unseen = reader_of(input);
	most = (size_t)read_u8(&test.unseen) + 1;
	feed(accept_link(&transport), host.events, test.unseen.rest, most);
	require(!test.link);
	event_base_free(host.events);
	transport.host = NULL;
}

static void add_frame(struct writer *seed, enum fate fate, struct bytes payload)
{
	const uint8_t header[DCONN_HEADER_SIZE] = { (uint8_t)fate };

	write_u32(seed, (uint32_t)payload.size);
	write_raw(seed, header, sizeof(header));
	write_raw(seed, payload.data, payload.size);
}

static void make_seeds(void)
{
	static const uint8_t cuts[] = { 0, 6, 255 }, payload[100] = { 1, 2, 3 };

	for (size_t i = 0; i < COUNT_OF(cuts); i++) {
		struct writer seed = { 0 };

		write_u8(&seed, cuts[i]);
		add_frame(&seed, TAKE, NO_BYTES);
		add_frame(&seed, TAKE, (struct bytes){ payload, sizeof(payload) });
		add_frame(&seed, HANG_UP, BYTES(4));
		run(writer_bytes(&seed));
		require(!test.unseen.rest.size);
		sow(&seed);
	}
}

const struct part frames_tcp = { .run = run, .make_seeds = make_seeds };
