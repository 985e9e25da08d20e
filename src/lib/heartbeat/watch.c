/* The rounds of a watch, and its public calls. */
#include "lib/heartbeat/watch.h"

#include <dconn/watch.h>

#include "lib/heartbeat/heartbeat.h"
#include "lib/heartbeat/lease.h"
#include "lib/heartbeat/poller.h"
#include "util/clock.h"

struct watched {
	struct peer *peer;
	struct detector detector;
	bool unreported; /* its round has ended */
};

struct watch_list {
	uint32_t count;
	struct watched all[DCONN_MAX_WATCHED];
};

struct dconn_watch {
	struct watches *watches;
	unsigned round_ms;
	dconn_silence_fn *on_round;
	void *context;
	struct event *round;

	LIST_ENTRY(dconn_watch) live;
	struct watch_list list;
	bool retired;   /* it is being destroyed, and takes no more nodes */
	bool reporting; /* the round's callback is running */
	bool abandoned; /* destroyed from inside that callback, which is to free it */
};

struct watches {
	struct heartbeat *heartbeat;
	struct dconn *dc;
	pthread_mutex_t lock; /* guards `live`, and the fields of each watch that change */
	LIST_HEAD(, dconn_watch) live;
};

static void free_watch(struct dconn_watch *watch)
{
	event_free(watch->round);
	free(watch);
}

/* A callback may change the list, so each search starts from the beginning. */
static struct watched *next_unreported(struct watch_list *list)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (list->all[i].unreported && !atomic_load(&list->all[i].peer->gone))
			return &list->all[i];
	return NULL;
}

/* Called with the lock, which it releases during each callback. */
static void report(struct dconn_watch *watch)
{
	struct watched *watched;

	watch->reporting = true;
	while ((watched = next_unreported(&watch->list))) {
		const dconn_node node = watched->peer->node;
		const unsigned silent_ms = watched->detector.silent_rounds * watch->round_ms;

		watched->unreported = false;
		pthread_mutex_unlock(&watch->watches->lock);
		watch->on_round(watch->context, node, silent_ms);
		pthread_mutex_lock(&watch->watches->lock);
	}
	watch->reporting = false;
}

static void on_round_ended(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_watch *watch = argument;
	struct watch_list *list = &watch->list;
	bool abandoned;

	pthread_mutex_lock(&watch->watches->lock);
	if (list->count)
		timer_start(watch->round, watch->round_ms);
	for (struct watched *watched = list->all; watched < list->all + list->count; watched++)
		watched->unreported =
			detector_next_round(&watched->detector, watched->peer, watch->round_ms);
	report(watch);
	abandoned = watch->abandoned;
	pthread_mutex_unlock(&watch->watches->lock);
	if (abandoned)
		free_watch(watch);
}

dconn_status dconn_watch_create(struct dconn *dc, unsigned round_ms, dconn_silence_fn *on_round,
				void *context, struct dconn_watch **watch)
{
	struct dconn_watch *made;

	*watch = NULL;
	if (!round_is_valid(round_ms) || !on_round)
		return DCONN_EINVAL;
	if (dc->closing)
		return DCONN_ECANCELED;
	made = malloc(sizeof(*made));
	if (!made)
		return DCONN_ENOMEM;
	*made = (struct dconn_watch){ dc->watches, round_ms, on_round, context,
				      .round = evtimer_new(dc->events, on_round_ended, made) };
	if (!made->round) {
		free(made);
		return DCONN_ENOMEM;
	}
	pthread_mutex_lock(&dc->watches->lock);
	LIST_INSERT_HEAD(&dc->watches->live, made, live);
	pthread_mutex_unlock(&dc->watches->lock);
	*watch = made;
	return DCONN_OK;
}

static const struct watched *find(const struct watch_list *list, const struct peer *peer)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (list->all[i].peer == peer)
			return &list->all[i];
	return NULL;
}

static dconn_status fill_list(struct watch_list *list, struct dconn *dc, const dconn_node *nodes,
			      uint32_t count)
{
	if (count > DCONN_MAX_WATCHED || (count && !nodes))
		return DCONN_EINVAL;
	for (uint32_t i = 0; i < count; i++) {
		struct peer *peer;
		const dconn_status status = peer_look_up(dc, nodes[i], &peer);

		if (status != DCONN_OK)
			return status;
		if (!find(list, peer))
			list->all[list->count++].peer = peer;
	}
	return DCONN_OK;
}

dconn_status dconn_watch_set(struct dconn_watch *watch, const dconn_node *nodes, uint32_t count)
{
	struct watch_list list = { 0 };
	const dconn_status status =
		watch ? fill_list(&list, watch->watches->dc, nodes, count) : DCONN_EINVAL;

	if (status != DCONN_OK)
		return status;
	pthread_mutex_lock(&watch->watches->lock);
	for (uint32_t i = 0; i < list.count; i++) {
		const struct watched *old = find(&watch->list, list.all[i].peer);

		if (old)
			list.all[i] = *old;
	}
	if (watch->retired)
		list.count = 0;
	if (!list.count) /* without blocking, since a round may be waiting for the lock */
		event_del_noblock(watch->round);
	else if (!watch->list.count)
		timer_start(watch->round, 0);
	watch->list = list;
	pthread_mutex_unlock(&watch->watches->lock);
	return DCONN_OK;
}

void dconn_watch_destroy(struct dconn_watch *watch)
{
	bool abandoned;

	if (!watch)
		return;
	pthread_mutex_lock(&watch->watches->lock);
	LIST_REMOVE(watch, live);
	watch->list.count = 0;
	watch->retired = true;
	pthread_mutex_unlock(&watch->watches->lock);

	event_del(watch->round); /* waits for its callback, if that runs on another thread */

	pthread_mutex_lock(&watch->watches->lock);
	abandoned = watch->abandoned = watch->reporting;
	pthread_mutex_unlock(&watch->watches->lock);
	if (!abandoned)
		free_watch(watch);
}

void watches_on_message(struct peer *peer, struct bytes message)
{
	struct lease lease;

	if (!lease_decode(message, &lease))
		return;
	if (lease.kind == LEASE_REQUEST)
		heartbeat_on_request(peer->dc->watches->heartbeat, peer, lease.round_ms);
	else
		poller_on_answer(peer, &lease.counter);
}

struct watches *watches_create(struct dconn *dc)
{
	struct watches *watches = calloc(1, sizeof(*watches));

	if (!watches)
		return NULL;
	watches->dc = dc;
	watches->heartbeat = heartbeat_create(dc);
	if (!watches->heartbeat) {
		free(watches);
		return NULL;
	}
	pthread_mutex_init(&watches->lock, NULL);
	return watches;
}

void watches_destroy(struct watches *watches)
{
	if (!watches)
		return;
	for (struct dconn_watch *watch = LIST_FIRST(&watches->live), *next; watch; watch = next) {
		next = LIST_NEXT(watch, live);
		free_watch(watch);
	}
	heartbeat_destroy(watches->heartbeat);
	pthread_mutex_destroy(&watches->lock);
	free(watches);
}
