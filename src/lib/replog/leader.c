#include "lib/replog/leader.h"

#include <sodium.h>

#include "lib/replog/batch.h"
#include "lib/replog/candidate.h"
#include "lib/replog/follower.h"
#include "lib/replog/notify.h"
#include "lib/rma/transfer.h"

void leader_resign(struct dconn_log *log, dconn_status status)
{
	if (log->role == ROLE_FOLLOWER)
		return;
	log->role = ROLE_FOLLOWER;
	FOR_EACH_OTHER(other, log)
		other->progress = (struct progress){ 0 };
	notify_fail_appends(log, status);
}

void leader_on_superseded(struct dconn_log *log, uint64_t term)
{
	if (term > log->term)
		leader_resign(log, DCONN_EDEPOSED);
}

/* Whether a majority, with this node, has reached `phase` and holds so many entries. */
static bool majority_holds(struct dconn_log *log, enum progress_phase phase, uint32_t entries)
{
	uint32_t count = 1;

	FOR_EACH_OTHER(other, log)
		count += other->progress.phase >= phase && other->progress.held >= entries;
	return count >= log_majority(log);
}

/* Writing. */

/* A write fails if it was revoked, or the peer has gone. A new request finds out which. */
static void on_written(void *context, dconn_status status)
{
	struct candidate *other = context;
	struct progress *progress = &other->progress;

	pthread_mutex_lock(&other->log->logs->lock);
	other->write.under_way = false;
	if (progress->phase >= PROGRESS_GRANTED && progress->nonce == other->write.nonce) {
		progress->phase = PROGRESS_IN_STEP;
		progress->held = other->write.length;
		if (status != DCONN_OK)
			*progress = (struct progress){ 0 };
	}
	other->log->review(other->log);
	pthread_mutex_unlock(&other->log->logs->lock);
}

static uint32_t least(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

/* How many entries a follower is known to share with us. Logs of one term differ only in length. */
static uint32_t shared_length(const struct dconn_log *log, const struct progress *progress)
{
	const struct extent theirs = progress->granted_at;

	if (progress->phase == PROGRESS_IN_STEP)
		return progress->held;
	if (theirs.term == log->term)
		return least(theirs.length, log->store.extent.length);
	return least(theirs.term == log->recovered.term ? theirs.length : theirs.committed,
		     log->recovered.length);
}

static void write_batch(struct dconn_log *log, struct candidate *other)
{
	struct progress *progress = &other->progress;
	const uint32_t from = shared_length(log, progress);
	const struct batch batch = { progress->nonce, from, store_records(&log->store, from) };
	uint8_t *bytes = malloc(batch_size(&batch));

	if (!bytes)
		return;
	batch_encode(&batch, bytes);
	if (transfer_write_in_background(log->logs->dc, &progress->inbox, progress->inbox_used,
					 bytes, batch_size(&batch), on_written,
					 other) == DCONN_OK) {
		progress->inbox_used += batch_size(&batch);
		other->write.under_way = true;
		other->write.nonce = progress->nonce;
		other->write.length = log->store.extent.length;
	}
	free(bytes);
}

static bool needs_batch(const struct dconn_log *log, const struct progress *progress)
{
	return progress->phase == PROGRESS_GRANTED ||
	       (progress->phase == PROGRESS_IN_STEP && progress->held < log->store.extent.length);
}

/* Names only entries that have landed at the follower, since a message may overtake a write. */
static void send_commit(struct dconn_log *log, struct candidate *other)
{
	struct progress *progress = &other->progress;
	const uint32_t count = least(log->store.extent.committed, progress->held);
	const struct log_msg msg = { .kind = LOG_MSG_COMMIT,
				     .term = log->term,
				     .extent = { log->term, count, count } };

	if ((!progress->knows_leader || progress->knows_committed < count) &&
	    candidate_send(other, msg)) {
		progress->knows_leader = true;
		progress->knows_committed = count;
	}
}

static void commit_if_held(struct dconn_log *log, uint32_t entries)
{
	if (majority_holds(log, PROGRESS_IN_STEP, entries)) {
		store_commit(&log->store, entries);
		log->role = ROLE_LEADER;
	}
}

void leader_replicate(struct dconn_log *log)
{
	commit_if_held(log, log->store.extent.length);
	FOR_EACH_OTHER(other, log)
		commit_if_held(log, other->progress.held);
	FOR_EACH_OTHER(other, log) {
		if (!other->write.under_way && needs_batch(log, &other->progress))
			write_batch(log, other);
		if (log->role == ROLE_LEADER && other->progress.phase == PROGRESS_IN_STEP)
			send_commit(log, other);
	}
}

/* Taking the lead. */

static void request(struct dconn_log *log, struct candidate *other)
{
	struct log_msg msg = { .kind = LOG_MSG_REQUEST,
			       .term = log->term,
			       .extent = log->store.extent };

	randombytes_buf(&msg.nonce, sizeof(msg.nonce));
	if (candidate_send(other, msg))
		other->progress = (struct progress){ PROGRESS_REQUESTED, .nonce = msg.nonce };
}

static void begin_recovery(struct dconn_log *log)
{
	follower_promise(log, log->term);
	log->recovered = log->store.extent;
	log->store.extent.term = log->term;
	log->role = ROLE_RECOVERING;
}

void leader_review(struct dconn_log *log)
{
	if (log->role == ROLE_FOLLOWER) {
		log->term = log->highest_term = term_after(log, log->highest_term);
		log->role = ROLE_REQUESTING;
	}
	FOR_EACH_OTHER(other, log)
		if (other->progress.phase == PROGRESS_NONE && !other->write.under_way &&
		    candidate_is_alive(other))
			request(log, other);
	if (log->role == ROLE_REQUESTING && majority_holds(log, PROGRESS_GRANTED, 0))
		begin_recovery(log);
	if (log->role != ROLE_REQUESTING)
		leader_replicate(log);
}

/*
 * Takes a follower's entries if it is ahead. False if we have since promised another node's term.
 *
 * We promise our own term only once another node has granted it. So a node that alone suspects the
 * leader does not depose it. The entries of a late grant are kept too, since a large grant may take
 * longer to arrive than its election lasted.
 */
static bool catch_up(struct dconn_log *log, const struct log_msg *grant)
{
	if (grant->term > log->promised)
		follower_promise(log, grant->term);
	if (term_owner(log, log->promised))
		return false;
	return !extent_is_ahead(grant->extent, log->store.extent) ||
	       store_splice(&log->store, grant->extent.term, grant->from, grant->records);
}

void leader_on_grant(struct candidate *other, const struct log_msg *grant)
{
	struct dconn_log *log = other->log;
	struct progress *progress = &other->progress;

	if (!grant->term || grant->term > log->term || term_owner(log, grant->term) ||
	    !handle_is_of(&grant->inbox, other->peer->node) || !catch_up(log, grant))
		return;
	if (progress->phase == PROGRESS_REQUESTED && progress->nonce == grant->nonce) {
		progress->phase = PROGRESS_GRANTED;
		progress->inbox = grant->inbox;
		progress->granted_at = grant->extent;
	}
}
