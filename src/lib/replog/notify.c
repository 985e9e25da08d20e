#include "lib/replog/notify.h"

#include <event2/event.h>

#include "lib/replog/follower.h"

struct append {
	STAILQ_ENTRY(append) in_order;
	uint32_t index;
	dconn_status status; /* DCONN_OK unless it has failed */
	dconn_done_fn *done;
	void *context;
};

/* Makes one callback. Called with the lock, which it releases during the callback. */
typedef void notifier_fn(struct dconn_log *log);

bool notify_names_us(const struct dconn_log *log)
{
	return log->role == ROLE_LEADER && log->named_leader == log_self(log) &&
	       log->named_term == log->term;
}

bool notify_await_append(struct dconn_log *log, dconn_done_fn *done, void *context)
{
	struct append *append = malloc(sizeof(*append));

	if (!append)
		return false;
	*append = (struct append){ .index = log->store.extent.length,
				   .done = done,
				   .context = context };
	STAILQ_INSERT_TAIL(&log->appends, append, in_order);
	return true;
}

void notify_fail_appends(struct dconn_log *log, dconn_status status)
{
	struct append *append;

	STAILQ_FOREACH(append, &log->appends, in_order)
		if (append->status == DCONN_OK && append->index >= log->store.extent.committed)
			append->status = status;
}

static void end_append(struct append *append)
{
	append->done(append->context, append->status);
	free(append);
}

void appends_end(struct appends *appends)
{
	for (struct append *append = STAILQ_FIRST(appends), *next; append; append = next) {
		next = STAILQ_NEXT(append, in_order);
		end_append(append);
	}
}

static void notify_of_append(struct dconn_log *log)
{
	struct append *append = STAILQ_FIRST(&log->appends);

	STAILQ_REMOVE_HEAD(&log->appends, in_order);
	pthread_mutex_unlock(&log->logs->lock);
	end_append(append);
	pthread_mutex_lock(&log->logs->lock);
}

/* Passes a copy of the entry, since the callback may destroy the log. */
static void notify_of_commit(struct dconn_log *log)
{
	const uint32_t index = log->delivered++;
	const struct bytes entry = store_entry(&log->store, index);
	_Alignas(max_align_t) uint8_t copy[DCONN_MAX_ENTRY];

	memcpy(copy, entry.data, entry.size);
	pthread_mutex_unlock(&log->logs->lock);
	if (log->on_commit)
		log->on_commit(log->context, index, copy, entry.size);
	pthread_mutex_lock(&log->logs->lock);
}

/* Names no leader between two terms of ours, so that `on_leader` is called for each term. */
static dconn_node leader_to_name(const struct dconn_log *log)
{
	if (log->role != ROLE_LEADER)
		return follower_leader(log);
	if (log->named_leader == log_self(log) && log->named_term != log->term)
		return DCONN_NO_LEADER;
	return log_self(log);
}

static void notify_of_leader(struct dconn_log *log)
{
	const dconn_node leader = leader_to_name(log);

	log->named_leader = leader;
	log->named_term = log->term;
	pthread_mutex_unlock(&log->logs->lock);
	if (log->on_leader)
		log->on_leader(log->context, leader);
	pthread_mutex_lock(&log->logs->lock);
}

/* NULL if there is nothing to tell. */
static notifier_fn *next_notifier(const struct dconn_log *log)
{
	const struct append *append = STAILQ_FIRST(&log->appends);

	if (!log->started)
		return NULL;
	if (append && (append->status != DCONN_OK || append->index < log->delivered))
		return notify_of_append;
	if (log->delivered < log->store.extent.committed)
		return notify_of_commit;
	return leader_to_name(log) != log->named_leader ? notify_of_leader : NULL;
}

void notify_review(struct dconn_log *log)
{
	if (next_notifier(log))
		event_active(log->notify, 0, 0);
}

void notify_on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct dconn_log *log = argument;
	notifier_fn *notifier;

	pthread_mutex_lock(&log->logs->lock);
	while ((notifier = next_notifier(log)))
		notifier(log);
	pthread_mutex_unlock(&log->logs->lock);
}
