/* Opens and closes an instance: creates the state of each layer, and starts the progress thread. */
#include <event2/thread.h>
#include <sodium.h>

#include "lib/backend/relay.h"
#include "lib/coll/barrier.h"
#include "lib/coll/group.h"
#include "lib/core/instance.h"
#include "lib/flush.h"
#include "lib/heartbeat/watch.h"
#include "lib/hooks.h"
#include "lib/peer/offload.h"
#include "lib/pool/pool.h"
#include "lib/progress/control_queue.h"
#include "lib/progress/receive.h"
#include "lib/progress/upcalls.h"
#include "lib/replog/logs.h"
#include "lib/rma/memory.h"
#include "util/clock.h"
#include "util/text.h"

static const struct route_upcalls upcalls = {
	.admits = upcall_admits,
	.received = upcall_received,
	.dropped = upcall_dropped,
	.accessed = memory_on_accessed,
};

static bool libraries_ready;

static void start_libraries(void)
{
	libraries_ready = sodium_init() >= 0 && evthread_use_pthreads() == 0;
}

/* First delivers the messages that the pool has confirmed, since their senders count on that. */
static void on_stop(evutil_socket_t fd, short what, void *argument)
{
	struct dconn *dc = argument;

	pool_shut_down(dc->pool);
	for (dconn_node node = 0; node < dc->options.nodes; node++) {
		struct peer *peer = peer_find(dc, node);

		if (peer)
			receive_catch_up(peer);
	}
	event_base_loopbreak(dc->events);
}

static void destroy(struct dconn *dc)
{
	pool_destroy(dc->pool);
	dc->closing = true;
	groups_destroy(dc->groups);
	logs_close(dc->logs);
	memory_close(dc->memory);
	flush_destroy(dc->flush);
	peers_destroy(dc);
	routes_destroy(dc->routes);
	barriers_destroy(dc->memory);
	memory_destroy(dc->memory);
	watches_destroy(dc->watches);
	logs_destroy(dc->logs);
	control_queue_destroy(dc->control_queue);
	event_discard(dc->stop);
	if (dc->events)
		event_base_free(dc->events);
	sodium_memzero(dc->options.secret, sizeof(dc->options.secret));
	free(dc);
}

static struct dconn *create(const struct dconn_options *options)
{
	struct dconn *dc = calloc(1, sizeof(*dc));

	if (!dc)
		return NULL;
	dc->options = *options;
	dc->options.backends = dc->options.backend_dir = NULL;
	dc->hooks = &instance_hooks;
	dc->events = event_base_new();
	if (dc->events) {
		dc->stop = event_new(dc->events, -1, 0, on_stop, dc);
		dc->peers = calloc(options->nodes, sizeof(*dc->peers));
		dc->routes = routes_create(&upcalls, &relay_backend);
		dc->groups = groups_create(dc);
		dc->memory = memory_create(dc);
		dc->watches = watches_create(dc);
		dc->logs = logs_create(dc);
		dc->flush = flush_create(dc);
		dc->control_queue = control_queue_create(dc);
		dc->pool = pool_create(OFFLOAD_THREADS);
	}
	if (dc->stop && dc->peers && dc->routes && dc->groups && dc->memory && dc->watches &&
	    dc->logs && dc->flush && dc->control_queue && dc->pool)
		return dc;
	destroy(dc);
	return NULL;
}

dconn_status dconn_open(const struct dconn_options *options, struct dconn **dc,
			struct dconn_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct backend_list backends;
	dconn_status status;

	*dc = NULL;
	if (!options_check(options, &backends, error))
		return DCONN_EINVAL;
	pthread_once(&once, start_libraries);
	if (!libraries_ready) {
		error_set(error, "libsodium or libevent would not start");
		return DCONN_ESYSTEM;
	}
	*dc = create(options);
	if (!*dc) {
		error_set(error, "out of memory or descriptors");
		return DCONN_ENOMEM;
	}
	status = routes_open(*dc, &backends, options_backend_dir(options), error);
	if (status == DCONN_OK && !instance_start_thread(*dc, error))
		status = DCONN_ESYSTEM;
	if (status != DCONN_OK) {
		destroy(*dc);
		*dc = NULL;
	}
	return status;
}

void dconn_close(struct dconn *dc)
{
	if (!dc)
		return;
	event_active(dc->stop, 0, 0);
	pthread_join(dc->thread, NULL);
	destroy(dc);
}
