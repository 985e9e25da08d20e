/* Opens and closes an instance, and runs its progress thread. */
#include "lib/instance.h"

#include <event2/thread.h>
#include <sodium.h>

#include "lib/flush.h"
#include "lib/group.h"
#include "lib/notice.h"
#include "lib/peer.h"
#include "lib/upcalls.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/thread.h"

static bool libraries_ready;

static void start_libraries(void)
{
	libraries_ready = sodium_init() >= 0 && evthread_use_pthreads() == 0;
}

static void *run_progress(void *argument)
{
	struct dconn *dc = argument;

	event_base_loop(dc->host.events, EVLOOP_NO_EXIT_ON_EMPTY);
	return NULL;
}

static void on_stop(evutil_socket_t fd, short what, void *argument)
{
	event_base_loopbreak(argument);
}

static void destroy(struct dconn *dc)
{
	dc->closing = true;
	groups_destroy(dc->groups);
	flush_destroy(dc->flush);
	peers_destroy(dc);
	if (dc->transport)
		dc->module.backend->close(dc->transport);
	module_unload(&dc->module);
	notices_destroy(dc->notices);
	event_discard(dc->stop);
	if (dc->host.events)
		event_base_free(dc->host.events);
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
	dc->host = (struct dconn_host){
		.events = event_base_new(),
		.nodes = options->nodes,
		.address = options->address.text[0] ? dc->options.address.text : NULL,
		.loopback_only = options->loopback_only,
		.first_port = options->ports.first,
		.last_port = options->ports.last,
		.admits = upcall_admits,
		.received = upcall_received,
		.dropped = upcall_dropped,
	};
	if (dc->host.events) {
		dc->stop = event_new(dc->host.events, -1, 0, on_stop, dc->host.events);
		dc->peers = calloc(options->nodes, sizeof(*dc->peers));
		dc->groups = groups_create(dc);
		dc->flush = flush_create(dc);
		dc->notices = notices_create(dc);
	}
	if (dc->stop && dc->peers && dc->groups && dc->flush && dc->notices)
		return dc;
	destroy(dc);
	return NULL;
}

/* On failure `error` has the reason of each backend. */
static bool start_backend(struct dconn *dc, const struct backend_list *list, const char *directory,
			  struct dconn_error *error)
{
	struct dconn_error reasons = { "" }, why;

	for (unsigned i = 0; i < list->count; i++) {
		if (module_load(&dc->module, directory, list->names[i], &why)) {
			dc->transport = dc->module.backend->open(&dc->host, &why);
			if (dc->transport)
				return true;
			module_unload(&dc->module);
		}
		text_append(reasons.text, sizeof(reasons.text), "%s%s: %s", i ? "; " : "",
			    list->names[i], why.text);
	}
	return error_set(error, "%s", reasons.text);
}

dconn_status dconn_open(const struct dconn_options *options, struct dconn **dc,
			struct dconn_error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct backend_list backends;
	dconn_status status = DCONN_OK;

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
	if (!start_backend(*dc, &backends, options_backend_dir(options), error))
		status = DCONN_EBACKEND;
	else if (!thread_start(&(*dc)->thread, "dconn-progress", run_progress, *dc, error))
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
