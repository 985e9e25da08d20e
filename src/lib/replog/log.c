/* The public calls of a log, and its rounds. */
#include "lib/core/members.h"
#include "lib/heartbeat/lease.h"
#include "lib/replog/batch.h"
#include "lib/replog/election.h"
#include "lib/replog/follower.h"
#include "lib/replog/leader.h"
#include "lib/replog/notify.h"
#include "util/clock.h"

static void on_round(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_log *log = argument;

	pthread_mutex_lock(&log->logs->lock);
	if (log->started) {
		timer_start(log->round, log->round_ms);
		election_on_round(log);
		election_review(log);
	}
	pthread_mutex_unlock(&log->logs->lock);
}

/* Frees the inbox and the entries. The struct itself stays until dconn_close(). */
static void free_memory(struct dconn_log *log)
{
	dconn_region_deregister(log->inbox.region);
	free(log->inbox.bytes);
	log->inbox = (struct inbox){ 0 };
	store_free(&log->store);
}

static dconn_status allocate_parts(struct dconn_log *log, const dconn_node *candidates)
{
	struct dconn *dc = log->logs->dc;
	const size_t size = inbox_size(log->id.capacity);

	for (uint32_t i = 0; i + 1 < log->count; i++) {
		log->others[i].log = log;
		log->others[i].peer = peer_get(dc, candidates[i + (i >= log->place)]);
		if (!log->others[i].peer)
			return DCONN_ENOMEM;
	}
	log->round = evtimer_new(dc->events, on_round, log);
	log->notify = event_new(dc->events, -1, 0, notify_on_wake, log);
	log->inbox.bytes = calloc(1, size);
	if (!log->round || !log->notify || !log->inbox.bytes ||
	    !store_init(&log->store, log->id.capacity))
		return DCONN_ENOMEM;
	return dconn_region_register(dc, log->inbox.bytes, size, 0, &log->inbox.region);
}

/* A log that is created again has forgotten its promises, so it gets a new incarnation. */
static dconn_status install(struct dconn_log *log)
{
	struct logs *logs = log->logs;
	const struct dconn_log *last;
	bool exists;

	pthread_mutex_lock(&logs->lock);
	SLIST_FOREACH(last, &logs->all, older)
		if (memcmp(last->id.digest, log->id.digest, sizeof(log->id.digest)) == 0)
			break;
	exists = last && !last->destroyed;
	log->id.incarnation = last ? last->id.incarnation + 1 : 0;
	if (!exists)
		SLIST_INSERT_HEAD(&logs->all, log, older);
	pthread_mutex_unlock(&logs->lock);
	return exists ? DCONN_EBUSY : DCONN_OK;
}

/* Finishes creating the log. On DCONN_OK it is in *result; otherwise it is freed. */
static dconn_status complete(struct dconn_log *log, const dconn_node *candidates,
			     struct dconn_log **result)
{
	dconn_status status = allocate_parts(log, candidates);

	if (status == DCONN_OK)
		status = install(log);
	if (status == DCONN_OK) {
		*result = log;
		return DCONN_OK;
	}
	free_memory(log);
	event_discard(log->round);
	event_discard(log->notify);
	free(log);
	return status;
}

dconn_status dconn_log_create(struct dconn *dc, const void *name, size_t name_size,
			      const dconn_node *candidates, uint32_t count, uint32_t capacity,
			      dconn_leader_fn *on_leader, dconn_commit_fn *on_commit, void *context,
			      struct dconn_log **log)
{
	struct dconn_log *made;
	dconn_status status;
	uint32_t place;

	*log = NULL;
	if ((name_size && !name) || count > DCONN_MAX_CANDIDATES || !capacity ||
	    capacity > DCONN_MAX_CAPACITY)
		return DCONN_EINVAL;
	status = dc->closing ? DCONN_ECANCELED : members_find_self(dc, candidates, count, &place);
	if (status != DCONN_OK)
		return status;
	made = malloc(sizeof(*made));
	if (!made)
		return DCONN_ENOMEM;
	*made = (struct dconn_log){ .logs = dc->logs,
				    .id.capacity = capacity,
				    .count = count,
				    .place = place,
				    .on_leader = on_leader,
				    .on_commit = on_commit,
				    .context = context,
				    .review = election_review,
				    .appends = STAILQ_HEAD_INITIALIZER(made->appends),
				    .named_leader = DCONN_NO_LEADER };
	members_digest((struct bytes){ name, name_size }, candidates, count, made->id.digest,
		       sizeof(made->id.digest));
	return complete(made, candidates, log);
}

dconn_status dconn_log_start(struct dconn_log *log, unsigned round_ms)
{
	if (!log || !round_is_valid(round_ms))
		return DCONN_EINVAL;
	if (log->logs->dc->closing)
		return DCONN_ECANCELED;
	pthread_mutex_lock(&log->logs->lock);
	if (!log->started && !log->destroyed) {
		log->started = true;
		election_enter(log);
		timer_start(log->round, 0);
	} else if (log->started && round_ms != log->round_ms) {
		timer_start(log->round, round_ms);
	}
	log->round_ms = round_ms;
	pthread_mutex_unlock(&log->logs->lock);
	return DCONN_OK;
}

static void halt(struct dconn_log *log)
{
	log->started = false;
	log->named_leader = DCONN_NO_LEADER;
	leader_resign(log, DCONN_ECANCELED);
	follower_close_inbox(log);
	election_leave(log);
	event_del_noblock(log->round); /* its callback may be waiting for the lock */
}

static void stop(struct dconn_log *log, bool for_good)
{
	struct appends owed = STAILQ_HEAD_INITIALIZER(owed);

	pthread_mutex_lock(&log->logs->lock);
	if (log->started)
		halt(log);
	STAILQ_CONCAT(&owed, &log->appends);
	if (for_good) {
		log->destroyed = true;
		free_memory(log);
	}
	pthread_mutex_unlock(&log->logs->lock);
	event_del(log->notify); /* waits for its callback, if that runs on another thread */
	appends_end(&owed);
}

dconn_status dconn_log_stop(struct dconn_log *log)
{
	if (!log)
		return DCONN_EINVAL;
	stop(log, false);
	return DCONN_OK;
}

void dconn_log_destroy(struct dconn_log *log)
{
	if (log)
		stop(log, true);
}

dconn_node dconn_log_leader(struct dconn_log *log)
{
	dconn_node leader;

	if (!log)
		return DCONN_NO_LEADER;
	pthread_mutex_lock(&log->logs->lock);
	leader = log->named_leader;
	pthread_mutex_unlock(&log->logs->lock);
	return leader;
}

static dconn_status append(struct dconn_log *log, struct bytes entry, dconn_done_fn *done,
			   void *context)
{
	if (!notify_names_us(log))
		return DCONN_ENOTLEADER;
	if (log->store.extent.length == log->id.capacity)
		return DCONN_ELOGFULL;
	if (done && !notify_await_append(log, done, context))
		return DCONN_ENOMEM;
	store_append(&log->store, entry);
	leader_replicate(log);
	notify_review(log);
	return DCONN_OK;
}

dconn_status dconn_log_append(struct dconn_log *log, const void *data, size_t size,
			      dconn_done_fn *done, void *context)
{
	dconn_status status;

	if (!log || (size && !data))
		return DCONN_EINVAL;
	if (size > DCONN_MAX_ENTRY)
		return DCONN_ETOOBIG;
	pthread_mutex_lock(&log->logs->lock);
	status = append(log, (struct bytes){ data, size }, done, context);
	pthread_mutex_unlock(&log->logs->lock);
	return status;
}
