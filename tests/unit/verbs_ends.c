#include "verbs_ends.h"

#include <event2/event.h>
#include <sodium.h>
#include <stdio.h>

#include "cluster.h"

/* A header here is the link's number (4), and the size of the payload (4), which is its tag too. */

static struct end ends[MOST_ENDS];

static struct end *end_of(struct dconn_host *host)
{
	return CONTAINER_OF(host, struct end, host);
}

static bool admits(struct dconn_host *host, const uint8_t header[DCONN_HEADER_SIZE])
{
	struct end *end = end_of(host);

	end->refusals += end->suspicious;
	return !end->suspicious;
}

static bool received(struct dconn_host *host, struct dconn_link *link,
		     const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload)
{
	struct end *end = end_of(host);
	const uint32_t number = load_u32(header), size = load_u32(header + 4);

	if (link->node == DCONN_NO_NODE) {
		if (end->links[number])
			return false;
		link->node = number;
		end->links[number] = link;
		return true;
	}
	end->frames++;
	if (link->node != number || (payload ? payload->size : 0) != size ||
	    (payload && !pattern_matches(payload->bytes, size, size)))
		end->bad_frames++;
	return true;
}

static void dropped(struct dconn_host *host, struct dconn_link *link, bool reached, const char *why)
{
	struct end *end = end_of(host);

	end->drops++;
	end->reached = reached;
	snprintf(end->why.text, sizeof(end->why.text), "%s", why);
	ends_hang_up(end, link->node);
}

static void accessed(struct dconn_host *host, struct dconn_link *link, uint64_t ticket, bool done)
{
	struct end *end = end_of(host);

	end->accesses += done && ticket == end->accesses;
}

struct end *ends_try_open(const char *device, const char *address, struct dconn_error *error)
{
	struct end *end = ends;

	while (end->transport)
		assert_true(++end < ends + MOST_ENDS);
	assert_true(sodium_init() >= 0);
	*end = (struct end){ .host = { .events = event_base_new(),
				       .nodes = MOST_LINKS + 1,
				       .address = address,
				       .device = device,
				       .admits = admits,
				       .received = received,
				       .dropped = dropped,
				       .accessed = accessed,
				       .traffic_class = DCONN_AUTO,
				       .service_level = DCONN_AUTO } };
	end->transport = dconn_backend.open(&end->host, error);
	if (end->transport)
		return end;
	event_base_free(end->host.events);
	return NULL;
}

struct end *ends_open(void)
{
	struct dconn_error error;
	struct end *end = ends_try_open(NULL, NULL, &error);

	if (!end)
		fail_msg("%s", error.text);
	return end;
}

void ends_close(struct end *end)
{
	for (unsigned number = 0; number < MOST_LINKS; number++)
		if (end->links[number])
			ends_hang_up(end, number);
	dconn_backend.close(end->transport);
	event_base_free(end->host.events);
	end->transport = NULL;
}

int ends_close_all(void **state)
{
	unsigned bad_frames = 0;

	for (struct end *end = ends; end < ends + MOST_ENDS; end++) {
		bad_frames += end->bad_frames;
		if (end->transport)
			ends_close(end);
	}
	return bad_frames ? -1 : 0;
}

bool ends_run(void)
{
	for (const struct end *end = ends; end < ends + MOST_ENDS; end++)
		if (end->transport && !end->stopped)
			event_base_loop(end->host.events, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	return true;
}

void ends_dial(struct end *from, const struct end *to, unsigned number)
{
	struct dconn_error error;
	size_t size;
	const uint8_t *address = dconn_backend.address(to->transport, &size);
	struct dconn_link *link = dconn_backend.dial(from->transport, address, size, &error);

	if (!link) {
		fail_msg("%s", error.text);
		return;
	}
	link->node = number;
	from->links[number] = link;
	ends_send(from, number, 0);
}

void ends_connect(struct end *from, struct end *to, unsigned number)
{
	ends_dial(from, to, number);
	assert_soon(to->links[number] && ends_link(to, number)->phase == LINK_READY);
}

struct link *ends_link(const struct end *end, unsigned number)
{
	return CONTAINER_OF(end->links[number], struct link, base);
}

void ends_hang_up(struct end *end, unsigned number)
{
	dconn_backend.hang_up(end->links[number]);
	end->links[number] = NULL;
}

void ends_send(struct end *from, unsigned number, size_t size)
{
	struct dconn_blob *payload = size ? dconn_blob_create(size) : NULL;
	uint8_t header[DCONN_HEADER_SIZE] = { 0 };

	store_u32(header, number);
	store_u32(header + 4, size);
	if (payload) {
		uint8_t *pattern = pattern_create(size, size);

		memcpy(payload->bytes, pattern, size);
		free(pattern);
	}
	dconn_backend.send(from->links[number], header, payload);
	dconn_blob_release(payload);
}
