#include "lib/replog/leader.h"

#include <sodium.h>

#include "lib/replog/batch.h"
#include "lib/replog/follower.h"
#include "lib/replog/notify.h"
#include "lib/rma/transfer.h"
#include "lib/replog/candidate.h"

void leader_resign(struct dconn_log *log, dconn_status status)
{
	if (log->role == ROLE_FOLLOWER)
		return;
	log->role = ROLE_FOLLOWER;
	FOR_EACH_RIVAL(rival, log)
		rival->seat = (struct seat){ 0 };
	news_fail_appends(log, status);
}

void leader_on_superseded(struct dconn_log *log, uint64_t term)
{
	if (term > log->term)
		leader_resign(log, DCONN_EDEPOSED);
}

/* We ourselves count too. */
static bool majority_holds(struct dconn_log *log, enum seat_phase phase, uint32_t entries)
{
	uint32_t count = 1;

	FOR_EACH_RIVAL(rival, log)
		count += rival->seat.phase >= phase && rival->seat.held >= entries;
	return count >= log_majority(log);
}

/* Writing. */

/* A write that failed was revoked, or has no peer. A new request tells which. */
static void on_written(void *context, dconn_status status)
{
	struct rival *rival = context;
	struct seat *seat = &rival->seat;

	pthread_mutex_lock(&rival->log->logs->lock);
	rival->write.under_way = false;
	if (seat->phase >= SEAT_GRANTED && seat->ticket == rival->write.ticket) {
		seat->phase = SEAT_IN_STEP;
		seat->held = rival->write.length;
		if (status != DCONN_OK)
			*seat = (struct seat){ 0 };
	}
	rival->log->review(rival->log);
	pthread_mutex_unlock(&rival->log->logs->lock);
}

static uint32_t least(uint32_t a, uint32_t b)
{
	return a < b ? a : b;
}

/* How many entries a follower is known to share with us. Two logs of one term never differ. */
static uint32_t shared_length(const struct dconn_log *log, const struct seat *seat)
{
	const struct extent theirs = seat->granted_at;

	if (seat->phase == SEAT_IN_STEP)
		return seat->held;
	if (theirs.term == log->term)
		return least(theirs.length, log->store.extent.length);
	return least(theirs.term == log->recovered.term ? theirs.length : theirs.committed,
		     log->recovered.length);
}

static void write_batch(struct dconn_log *log, struct rival *rival)
{
	struct seat *seat = &rival->seat;
	const uint32_t from = shared_length(log, seat);
	const struct batch batch = { seat->ticket, from, store_records(&log->store, from) };
	uint8_t *bytes = malloc(batch_size(&batch));

	if (!bytes)
		return;
	batch_encode(&batch, bytes);
	if (transfer_write_in_background(log->logs->dc, &seat->inbox, seat->inbox_used, bytes,
				       batch_size(&batch), on_written, rival) == DCONN_OK) {
		seat->inbox_used += batch_size(&batch);
		rival->write.under_way = true;
		rival->write.ticket = seat->ticket;
		rival->write.length = log->store.extent.length;
	}
	free(bytes);
}

static bool needs_batch(const struct dconn_log *log, const struct seat *seat)
{
	return seat->phase == SEAT_GRANTED ||
	       (seat->phase == SEAT_IN_STEP && seat->held < log->store.extent.length);
}

/* Of no more than has landed there, since a memo may overtake a write. */
static void tell_commit(struct dconn_log *log, struct rival *rival)
{
	struct seat *seat = &rival->seat;
	const uint32_t count = least(log->store.extent.committed, seat->held);
	const struct memo memo = { .kind = MEMO_COMMIT,
				   .term = log->term,
				   .extent = { log->term, count, count } };

	if ((!seat->knows_leader || seat->knows_committed < count) && rival_tell(rival, memo)) {
		seat->knows_leader = true;
		seat->knows_committed = count;
	}
}

static void commit_if_held(struct dconn_log *log, uint32_t entries)
{
	if (majority_holds(log, SEAT_IN_STEP, entries)) {
		store_commit(&log->store, entries);
		log->role = ROLE_LEADER;
	}
}

void leader_replicate(struct dconn_log *log)
{
	commit_if_held(log, log->store.extent.length);
	FOR_EACH_RIVAL(rival, log)
		commit_if_held(log, rival->seat.held);
	FOR_EACH_RIVAL(rival, log) {
		if (!rival->write.under_way && needs_batch(log, &rival->seat))
			write_batch(log, rival);
		if (log->role == ROLE_LEADER && rival->seat.phase == SEAT_IN_STEP)
			tell_commit(log, rival);
	}
}

/* Taking the lead. */

static void request(struct dconn_log *log, struct rival *rival)
{
	struct memo memo = { .kind = MEMO_REQUEST, .term = log->term, .extent = log->store.extent };

	randombytes_buf(&memo.ticket, sizeof(memo.ticket));
	if (rival_tell(rival, memo))
		rival->seat = (struct seat){ SEAT_REQUESTED, .ticket = memo.ticket };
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
	FOR_EACH_RIVAL(rival, log)
		if (rival->seat.phase == SEAT_EMPTY && !rival->write.under_way &&
		    rival_is_alive(rival))
			request(log, rival);
	if (log->role == ROLE_REQUESTING && majority_holds(log, SEAT_GRANTED, 0))
		begin_recovery(log);
	if (log->role != ROLE_REQUESTING)
		leader_replicate(log);
}

/*
 * We promise our own term only once another has, so a suspicion that nobody shares deposes nobody.
 * The entries of a late grant are kept too: a long one may have outlasted its own election.
 */
static bool catch_up(struct dconn_log *log, const struct memo *grant)
{
	if (grant->term > log->promised)
		follower_promise(log, grant->term);
	if (term_owner(log, log->promised))
		return false;
	return !extent_is_ahead(grant->extent, log->store.extent) ||
	       store_splice(&log->store, grant->extent.term, grant->from, grant->records);
}

void leader_on_grant(struct rival *rival, const struct memo *grant)
{
	struct dconn_log *log = rival->log;
	struct seat *seat = &rival->seat;

	if (!grant->term || grant->term > log->term || term_owner(log, grant->term) ||
	    !handle_is_of(&grant->inbox, rival->peer->node) || !catch_up(log, grant))
		return;
	if (seat->phase == SEAT_REQUESTED && seat->ticket == grant->ticket) {
		seat->phase = SEAT_GRANTED;
		seat->inbox = grant->inbox;
		seat->granted_at = grant->extent;
	}
}
