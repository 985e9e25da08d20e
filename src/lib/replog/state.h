/*
 * A replicated log: the state that its modules share. The nodes that keep it are its candidates.
 *
 * Each candidate prefers the lowest one that is alive and sees a majority. One that prefers itself
 * takes a new term, and requests write access to the others' inboxes. A follower answers only the
 * candidate that it prefers: it promises the term, revokes the previous leader's access, reads what
 * that one wrote, and only then reports how long its log is. With grants from a majority, the
 * requester has the most advanced of their logs, and so every entry that may have been committed.
 * It writes each follower what that one lacks, as one batch that also moves the follower to the new
 * term. An entry that a majority holds under that term is committed.
 *
 * Safety rests on terms and revocation alone. The failure detector only decides who tries to lead.
 *
 *   election.c: who should lead               follower.c: promises, and the inbox
 *   leader.c: requests, writes and commits    notify.c: the user's callbacks
 *   log.c: the public calls                   logs.c: finding the log for a message
 *
 * No message is lost or repeated, and no timer retries one: each event ends with election_review(),
 * which sends whatever is due and has not been sent.
 *
 * One lock covers all logs of an instance, and the functions of these modules need it unless they
 * say otherwise.
 */
#ifndef DCONN_LIB_REPLOG_STATE_H
#define DCONN_LIB_REPLOG_STATE_H

#include <sys/queue.h>

#include "lib/heartbeat/poller.h"
#include "lib/replog/message.h"

enum progress_phase {
	PROGRESS_NONE,
	PROGRESS_REQUESTED,
	PROGRESS_GRANTED,
	PROGRESS_IN_STEP, /* a batch of this grant has landed */
};

/* What a leader knows of one follower, for one request. Starts as { 0 }. */
struct progress {
	enum progress_phase phase;
	uint64_t nonce;
	struct dconn_handle inbox;
	struct extent granted_at;
	size_t inbox_used;
	uint32_t held; /* how many entries it holds */
	bool knows_leader;
	uint32_t knows_committed;
};

/* Another candidate. */
struct candidate {
	struct dconn_log *log;
	struct peer *peer;

	enum candidacy candidacy; /* as it last told us; eligible until it does */
	enum candidacy told;      /* ours, as we last told it; stopped if we must tell it again */
	bool greeted;
	struct detector detector;
	uint64_t confirmed_at_redial; /* `stream.confirmed` when we last reconnected at once */

	bool has_request; /* `request` waits until we prefer this candidate */
	struct log_msg request;
	bool superseded; /* we have yet to tell it that its term is over */

	struct progress progress;
	/*
	 * Our write to it. One at a time, even across terms, so an old one never overwrites a new.
	 */
	struct {
		bool under_way;
		uint64_t nonce;
		uint32_t length; /* of the follower's log, once it has landed */
	} write;
};

/* Where the leader writes. */
struct inbox {
	uint8_t *bytes;
	struct dconn_region *region;
	struct candidate *writer; /* NULL while nobody is granted */
	uint64_t nonce;
	size_t taken; /* how many bytes were moved to the store */
};

enum role {
	ROLE_FOLLOWER,
	ROLE_REQUESTING,
	ROLE_RECOVERING, /* it has a majority's grants */
	ROLE_LEADER,     /* a majority is in step */
};

STAILQ_HEAD(appends, append);

/*
 * It outlives dconn_log_destroy(), for writes and callbacks under way, and to count incarnations.
 */
struct dconn_log {
	/* These never change. */
	struct logs *logs;
	SLIST_ENTRY(dconn_log) older;
	struct log_id id;
	uint32_t count, place; /* how many candidates there are, and our index among them */
	dconn_leader_fn *on_leader;
	dconn_commit_fn *on_commit;
	void *context;
	void (*review)(struct dconn_log *log); /* election_review(), for the end of a write */
	struct event *round, *notify;

	bool started, destroyed;
	unsigned round_ms;
	struct candidate others[DCONN_MAX_CANDIDATES - 1]; /* ascending */
	dconn_node preferred;                              /* or DCONN_NO_LEADER */
	uint64_t highest_term;                             /* that we have heard of */

	struct store store;
	struct inbox inbox;
	uint64_t promised;       /* we take entries of no earlier term */
	uint64_t confirmed_term; /* the latest term whose leader sent us a commit */

	enum role role;
	uint64_t term;           /* our latest */
	struct extent recovered; /* our log's extent when that term began */

	struct appends appends; /* whose `done` is yet to be called, oldest first */
	uint32_t delivered;
	dconn_node named_leader;
	uint64_t named_term;
};

struct logs {
	struct dconn *dc;
	pthread_mutex_t lock;
	SLIST_HEAD(, dconn_log) all; /* newest first; only grows */
};

#define FOR_EACH_OTHER(each, log)                                                                  \
	for (struct candidate * (each) = (log)->others; (each) < (log)->others + (log)->count - 1; \
	     (each)++)

static inline dconn_node log_self(const struct dconn_log *log)
{
	return log->logs->dc->options.self;
}

static inline uint32_t log_majority(const struct dconn_log *log)
{
	return log->count / 2 + 1;
}

/* Our next term above `term`. Term t belongs to the candidate whose index is t modulo `count`. */
static inline uint64_t term_after(const struct dconn_log *log, uint64_t term)
{
	return (term / log->count + 1) * log->count + log->place;
}

/* The candidate that a term belongs to; NULL if it is one of ours. */
static inline struct candidate *term_owner(struct dconn_log *log, uint64_t term)
{
	const uint64_t place = term % log->count;

	return place == log->place ? NULL : &log->others[place - (place > log->place)];
}

#endif
