#include "lib/replog/follower.h"

#include "lib/replog/batch.h"
#include "lib/replog/candidate.h"

static bool next_batch(const struct dconn_log *log, struct batch *batch)
{
	const struct inbox *inbox = &log->inbox;
	const struct bytes rest = { inbox->bytes + inbox->taken,
				    inbox_size(log->id.capacity) - inbox->taken };

	return batch_decode(rest, inbox->nonce, batch);
}

static void take_batches(struct dconn_log *log)
{
	struct batch batch;

	while (next_batch(log, &batch) &&
	       store_splice(&log->store, log->promised, batch.from, batch.records))
		log->inbox.taken += batch_size(&batch);
}

/* Revokes before it reads: the leader counts every write that has landed, seen by us or not. */
void follower_close_inbox(struct dconn_log *log)
{
	if (!log->inbox.writer)
		return;
	dconn_region_revoke(log->inbox.region, log->inbox.writer->peer->node);
	take_batches(log);
	log->inbox.writer = NULL;
}

void follower_promise(struct dconn_log *log, uint64_t term)
{
	struct candidate *previous = log->promised ? term_owner(log, log->promised) : NULL;

	follower_close_inbox(log);
	if (previous && previous != term_owner(log, term)) /* an idle leader would not notice */
		previous->superseded = true;
	log->promised = term;
}

/* False if out of memory. */
static bool grant(struct dconn_log *log, struct candidate *other)
{
	const struct log_msg *request = &other->request;
	struct inbox *inbox = &log->inbox;
	struct log_msg answer = { .kind = LOG_MSG_GRANT,
				  .term = request->term,
				  .nonce = request->nonce,
				  .inbox = dconn_region_handle(inbox->region) };

	follower_promise(log, request->term);
	if (dconn_region_grant(inbox->region, other->peer->node) != DCONN_OK)
		return false;
	inbox->writer = other;
	inbox->nonce = request->nonce;
	inbox->taken = 0;
	answer.extent = log->store.extent;
	if (extent_is_ahead(answer.extent, request->extent) &&
	    request->extent.committed <= answer.extent.length)
		answer.records = store_records(&log->store, request->extent.committed);
	return candidate_send(other, answer);
}

static void answer_request(struct dconn_log *log, struct candidate *other)
{
	if (other->request.term < log->promised)
		other->superseded = true;
	else if (!grant(log, other))
		return;
	other->has_request = false;
}

void follower_review(struct dconn_log *log)
{
	FOR_EACH_OTHER(other, log)
		if (other->has_request && other->peer->node == log->preferred)
			answer_request(log, other);
	FOR_EACH_OTHER(other, log)
		if (other->superseded)
			other->superseded =
				!candidate_send(other, (struct log_msg){ .kind = LOG_MSG_SUPERSEDED,
									 .term = log->promised });
}

dconn_node follower_leader(const struct dconn_log *log)
{
	const struct candidate *writer = log->inbox.writer;

	if (writer && writer->peer->node == log->preferred && log->confirmed_term == log->promised)
		return log->preferred;
	return DCONN_NO_LEADER;
}

void follower_on_request(struct candidate *other, const struct log_msg *request)
{
	if (!request->term || term_owner(other->log, request->term) != other)
		return;
	other->request = *request;
	other->request.records = (struct bytes){ 0 };
	other->has_request = true;
}

void follower_on_commit(struct candidate *other, const struct log_msg *commit)
{
	struct dconn_log *log = other->log;

	if (other != log->inbox.writer || commit->term != log->promised)
		return;
	take_batches(log);
	if (log->store.extent.term != commit->term)
		return;
	log->confirmed_term = commit->term;
	store_commit(&log->store, commit->extent.committed);
}
