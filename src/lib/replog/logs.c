/* Keeps an instance's logs, and passes the library's events to them. */
#include "lib/replog/logs.h"
#include "lib/replog/election.h"
#include "util/clock.h"

/* NULL unless this log is started here, and the peer is one of its candidates. */
static struct rival *rival_of(struct dconn_log *log, const struct peer *peer)
{
	FOR_EACH_RIVAL(rival, log)
		if (log->started && rival->peer == peer)
			return rival;
	return NULL;
}

static struct rival *find_rival(struct logs *logs, const struct log_id *id, const struct peer *peer)
{
	struct dconn_log *log;

	SLIST_FOREACH(log, &logs->all, older)
		if (memcmp(&log->id, id, sizeof(*id)) == 0)
			return rival_of(log, peer);
	return NULL;
}

/* A log that is not started keeps no memo. Once it starts, its greeting has them sent again. */
void logs_on_message(struct peer *peer, struct bytes message)
{
	struct logs *logs = peer->dc->logs;
	struct rival *rival;
	struct memo memo;

	if (!memo_decode(message, &memo))
		return;
	pthread_mutex_lock(&logs->lock);
	rival = find_rival(logs, &memo.log, peer);
	if (rival) {
		election_on_memo(rival, &memo);
		election_review(rival->log);
	} else if (memo.kind == MEMO_HELLO) {
		memo_send(peer,
			  &(struct memo){ memo.log, MEMO_PRESENCE, .presence = PRESENCE_STOPPED });
	}
	pthread_mutex_unlock(&logs->lock);
}

void logs_on_link_changed(struct peer *peer)
{
	struct logs *logs = peer->dc->logs;
	struct dconn_log *log;

	pthread_mutex_lock(&logs->lock);
	SLIST_FOREACH(log, &logs->all, older) {
		struct rival *rival = rival_of(log, peer);

		if (rival) {
			election_on_link_changed(rival);
			election_review(log);
		}
	}
	pthread_mutex_unlock(&logs->lock);
}

struct logs *logs_create(struct dconn *dc)
{
	struct logs *logs = calloc(1, sizeof(*logs));

	if (logs) {
		logs->dc = dc;
		pthread_mutex_init(&logs->lock, NULL);
	}
	return logs;
}

void logs_close(struct logs *logs)
{
	struct dconn_log *log;

	if (!logs)
		return;
	SLIST_FOREACH(log, &logs->all, older)
		dconn_log_destroy(log);
}

void logs_destroy(struct logs *logs)
{
	if (!logs)
		return;
	for (struct dconn_log *log = SLIST_FIRST(&logs->all), *next; log; log = next) {
		next = SLIST_NEXT(log, older);
		event_free(log->round);
		event_free(log->news);
		free(log);
	}
	pthread_mutex_destroy(&logs->lock);
	free(logs);
}
