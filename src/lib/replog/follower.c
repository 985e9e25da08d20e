#include "lib/replog/follower.h"

#include "lib/replog/batch.h"
#include "lib/replog/candidate.h"

static bool next_batch(const struct dconn_log *log, struct batch *batch)
{
	const struct inbox *inbox = &log->inbox;
	const struct bytes rest = { inbox->bytes + inbox->taken,
				    inbox_size(log->id.capacity) - inbox->taken };

	return batch_decode(rest, inbox->ticket, batch);
}

static void take_batches(struct dconn_log *log)
{
	struct batch batch;

	while (next_batch(log, &batch) &&
	       store_splice(&log->store, log->promised, batch.from, batch.records))
		log->inbox.taken += batch_size(&batch);
}

/* In this order: the leader counts a write that has landed, whether or not we have seen it. */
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
	struct rival *previous = log->promised ? term_owner(log, log->promised) : NULL;

	follower_close_inbox(log);
	if (previous && previous != term_owner(log, term)) /* an idle leader has no write to fail */
		previous->superseded = true;
	log->promised = term;
}

/* False if out of memory. */
static bool grant(struct dconn_log *log, struct rival *rival)
{
	const struct memo *request = &rival->request;
	struct inbox *inbox = &log->inbox;
	struct memo answer = { .kind = MEMO_GRANT,
			       .term = request->term,
			       .ticket = request->ticket,
			       .inbox = dconn_region_handle(inbox->region) };

	follower_promise(log, request->term);
	if (dconn_region_grant(inbox->region, rival->peer->node) != DCONN_OK)
		return false;
	inbox->writer = rival;
	inbox->ticket = request->ticket;
	inbox->taken = 0;
	answer.extent = log->store.extent;
	if (extent_is_ahead(answer.extent, request->extent) &&
	    request->extent.committed <= answer.extent.length)
		answer.records = store_records(&log->store, request->extent.committed);
	return rival_tell(rival, answer);
}

static void answer_request(struct dconn_log *log, struct rival *rival)
{
	if (rival->request.term < log->promised)
		rival->superseded = true;
	else if (!grant(log, rival))
		return;
	rival->has_request = false;
}

void follower_review(struct dconn_log *log)
{
	FOR_EACH_RIVAL(rival, log)
		if (rival->has_request && rival->peer->node == log->favourite)
			answer_request(log, rival);
	FOR_EACH_RIVAL(rival, log)
		if (rival->superseded)
			rival->superseded =
				!rival_tell(rival, (struct memo){ .kind = MEMO_SUPERSEDED,
								  .term = log->promised });
}

dconn_node follower_leader(const struct dconn_log *log)
{
	const struct rival *writer = log->inbox.writer;

	if (writer && writer->peer->node == log->favourite && log->confirmed_term == log->promised)
		return log->favourite;
	return DCONN_NO_LEADER;
}

void follower_on_request(struct rival *rival, const struct memo *request)
{
	if (!request->term || term_owner(rival->log, request->term) != rival)
		return;
	rival->request = *request;
	rival->request.records = (struct bytes){ 0 };
	rival->has_request = true;
}

void follower_on_commit(struct rival *rival, const struct memo *commit)
{
	struct dconn_log *log = rival->log;

	if (rival != log->inbox.writer || commit->term != log->promised)
		return;
	take_batches(log);
	if (log->store.extent.term != commit->term)
		return;
	log->confirmed_term = commit->term;
	store_commit(&log->store, commit->extent.committed);
}
