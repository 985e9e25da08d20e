/* Opens and closes an instance, and runs its progress thread. */
#include "lib/instance.h"

#include <event2/thread.h>
#include <sodium.h>

#include "lib/flush.h"
#include "lib/group.h"
#include "lib/log.h"
#include "lib/memory.h"
#include "lib/notice.h"
#include "lib/offload.h"
#include "lib/pool.h"
#include "lib/receive.h"
#include "lib/watch.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/thread.h"

static bool libraries_ready;
static _Thread_local const struct dconn *progressed; /* by this thread */

static void start_libraries(void)
{
	libraries_ready = sodium_init() >= 0 && evthread_use_pthreads() == 0;
}

static void *run_progress(void *argument)
{
	struct dconn *dc = argument;

	progressed = dc;
	event_base_loop(dc->events, EVLOOP_NO_EXIT_ON_EMPTY);
	return NULL;
}

bool instance_is_progress_thread(const struct dconn *dc)
{
	return progressed == dc;
}

/* What the pool has confirmed is delivered: its sender takes it to have arrived. */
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
	routes_close(&dc->routes);
	memory_destroy(dc->memory);
	watches_destroy(dc->watches);
	logs_destroy(dc->logs);
	notices_destroy(dc->notices);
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
	dc->events = event_base_new();
	if (dc->events) {
		dc->stop = event_new(dc->events, -1, 0, on_stop, dc);
		dc->peers = calloc(options->nodes, sizeof(*dc->peers));
		dc->groups = groups_create(dc);
		dc->memory = memory_create(dc);
		dc->watches = watches_create(dc);
		dc->logs = logs_create(dc);
		dc->flush = flush_create(dc);
		dc->notices = notices_create(dc);
		dc->pool = pool_create(OFFLOAD_THREADS);
	}
	if (dc->stop && dc->peers && dc->groups && dc->memory && dc->watches && dc->logs &&
	    dc->flush && dc->notices && dc->pool)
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
	if (status == DCONN_OK &&
	    !thread_start(&(*dc)->thread, "dconn-progress", run_progress, *dc, error))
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
