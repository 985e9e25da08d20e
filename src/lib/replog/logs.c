/* Keeps an instance's logs, and passes the library's events to them. */
#include "lib/replog/logs.h"
#include "lib/replog/election.h"
#include "util/clock.h"

/* NULL unless this log is started here, and the peer is one of its candidates. */
static struct candidate *candidate_of(struct dconn_log *log, const struct peer *peer)
{
	FOR_EACH_OTHER(other, log)
		if (log->started && other->peer == peer)
			return other;
	return NULL;
}

static struct candidate *find_candidate(struct logs *logs, const struct log_id *id,
					const struct peer *peer)
{
	struct dconn_log *log;

	SLIST_FOREACH(log, &logs->all, older)
		if (memcmp(&log->id, id, sizeof(*id)) == 0)
			return candidate_of(log, peer);
	return NULL;
}

/* A log that is not started drops messages. When it starts, its hello has them sent again. */
void logs_on_message(struct peer *peer, struct bytes message)
{
	struct logs *logs = peer->dc->logs;
	struct candidate *other;
	struct log_msg msg;

	if (!log_msg_decode(message, &msg))
		return;
	pthread_mutex_lock(&logs->lock);
	other = find_candidate(logs, &msg.log, peer);
	if (other) {
		election_on_message(other, &msg);
		election_review(other->log);
	} else if (msg.kind == LOG_MSG_HELLO) {
		log_msg_send(peer, &(struct log_msg){ msg.log, LOG_MSG_CANDIDACY,
						      .candidacy = CANDIDACY_STOPPED });
	}
	pthread_mutex_unlock(&logs->lock);
}

void logs_on_link_changed(struct peer *peer)
{
	struct logs *logs = peer->dc->logs;
	struct dconn_log *log;

	pthread_mutex_lock(&logs->lock);
	SLIST_FOREACH(log, &logs->all, older) {
		struct candidate *other = candidate_of(log, peer);

		if (other) {
			election_on_link_changed(other);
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
		event_free(log->notify);
		free(log);
	}
	pthread_mutex_destroy(&logs->lock);
	free(logs);
}
