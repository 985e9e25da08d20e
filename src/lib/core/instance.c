#include "lib/core/instance.h"

#include "util/thread.h"

/* The instance whose progress thread this is; NULL on any other thread. */
static _Thread_local const struct dconn *own_instance;

static void *run_progress(void *argument)
{
	struct dconn *dc = argument;

	own_instance = dc;
	event_base_loop(dc->events, EVLOOP_NO_EXIT_ON_EMPTY);
	return NULL;
}

bool instance_start_thread(struct dconn *dc, struct dconn_error *error)
{
	return thread_start(&dc->thread, "dconn-progress", run_progress, dc, error);
}

bool instance_is_progress_thread(const struct dconn *dc)
{
	return own_instance == dc;
}
