#include "areas.h"

#include <event2/event.h>

#include "lib/progress/connect.h"

static struct area *newest;

int areas_tear_down(void **state)
{
	const int result = cluster_tear_down(state);

	for (struct area *older; newest; newest = older) {
		older = newest->older;
		free(newest->bytes);
		free(newest);
	}
	return result;
}

struct area *area_create(struct cluster *cluster, dconn_node owner, size_t size, unsigned flags)
{
	struct area *area = malloc(sizeof(*area));

	assert_non_null(area);
	*area = (struct area){ .older = newest, .size = size, .bytes = calloc(1, size) };
	newest = area;
	assert_ok(
		dconn_region_register(cluster->dc[owner], area->bytes, size, flags, &area->region));
	area->handle = dconn_region_handle(area->region);
	return area;
}

struct area *area_create_open(struct cluster *cluster, dconn_node owner, size_t size,
			      unsigned flags)
{
	struct area *area = area_create(cluster, owner, size, flags);

	for (dconn_node node = 0; !flags && node < cluster->nodes; node++)
		if (node != owner)
			assert_ok(dconn_region_grant(area->region, node));
	return area;
}

bool is_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

struct ending *area_start_write(struct cluster *cluster, dconn_node from, const struct area *area,
				uint64_t offset, uint32_t tag, size_t size)
{
	struct ending *ending = cluster_ending(cluster);
	uint8_t *pattern = pattern_create(tag, size);
	const dconn_status status = dconn_write(cluster->dc[from], &area->handle, offset, pattern,
						size, ending_done, ending);

	free(pattern);
	assert_ok(status);
	return ending;
}

dconn_status area_write(struct cluster *cluster, dconn_node from, const struct area *area,
			uint64_t offset, uint32_t tag, size_t size)
{
	return ending_status(area_start_write(cluster, from, area, offset, tag, size));
}

dconn_status area_read(struct cluster *cluster, dconn_node from, const struct area *area,
		       uint64_t offset, void *data, size_t size)
{
	struct ending *ending = cluster_ending(cluster);

	assert_ok(dconn_read(cluster->dc[from], &area->handle, offset, data, size, ending_done,
			     ending));
	return ending_status(ending);
}

void area_warm(struct cluster *cluster, dconn_node from, const struct area *area)
{
	struct ending *ending = cluster_ending(cluster);
	uint64_t word;

	assert_ok(area_read(cluster, from, area, 0, &word, sizeof(word)));
	assert_ok(dconn_write(cluster->dc[from], &area->handle, 0, &word, sizeof(word), ending_done,
			      ending));
	assert_ok(ending_status(ending));
}

uint64_t messages_between(struct cluster *cluster, dconn_node from, dconn_node to)
{
	struct peer *peer = peer_find(cluster->dc[from], to);
	uint64_t count;

	assert_non_null(peer);
	assert_ok(cluster_flush(cluster, to, 0));
	assert_ok(cluster_flush(cluster, from, 0));
	pthread_mutex_lock(&peer->lock);
	count = peer->stream.needed;
	pthread_mutex_unlock(&peer->lock);
	return count;
}

uint64_t capabilities_of(struct cluster *cluster, dconn_node node)
{
	return cluster->dc[node]->routes->all[0].capabilities;
}

struct cut {
	struct peer *peer;
	struct ending *ending;
};

static void on_cut(evutil_socket_t fd, short what, void *argument)
{
	const struct cut cut = *(const struct cut *)argument;

	connect_on(cut.peer, WIREUP_DROPPED, "cut by the test");
	ending_done(cut.ending, DCONN_OK);
}

void cut_link(struct cluster *cluster, dconn_node at, dconn_node node)
{
	struct cut cut = { peer_find(cluster->dc[at], node), cluster_ending(cluster) };

	assert_ok(event_base_once(cluster->dc[at]->events, -1, EV_TIMEOUT, on_cut, &cut, NULL));
	assert_ok(ending_status(cut.ending));
}
