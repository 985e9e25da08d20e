/*
 * A replicated log: what its parts share.
 *
 * Each candidate favours the lowest one that is alive and sees a majority. One that favours itself
 * takes a new term and requests write access. A follower answers its preferred alone: it promises
 * the term, revokes the previous leader, takes in what that one wrote, and only then tells how far
 * it has come. With a majority's grants, the requester holds the furthest of their logs, and so all
 * that may have been committed. It writes each follower what it lacks, as one batch that also moves
 * the follower to the new term. What a majority holds under that term is committed.
 *
 * Safety rests on terms and revocation alone. Who seems alive only decides who tries.
 *
 *   election.c: who is alive, and who should lead    follower.c: promises, and the inbox
 *   leader.c: requests, writes and commits           news.c: callbacks
 *   log.c: the public calls                          logs.c: finding the log for a message
 *
 * No message is lost or repeated, and nothing is retried by time: each event ends with
 * election_review(), which sends what is due and has not been sent.
 *
 * One lock covers an instance's logs, and the functions of these parts need it unless they say
 * otherwise.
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
	uint32_t held; /* entries */
	bool knows_leader;
	uint32_t knows_committed;
};

/* Another candidate. */
struct candidate {
	struct dconn_log *log;
	struct peer *peer;

	enum candidacy candidacy; /* as it said last; eligible until it has */
	enum candidacy told;      /* ours, as we said it last; stopped if it is to be said again */
	bool greeted;
	struct detector detector;
	uint64_t confirmed_at_redial; /* of the peer's stream */

	bool has_request; /* which waits until we favour it */
	struct log_msg request;
	bool superseded; /* and has yet to be told */

	struct progress progress;
	/* One at a time, also across terms, so that an old write never lands on a newer one. */
	struct {
		bool under_way;
		uint64_t nonce;
		uint32_t length; /* that it brings the follower to */
	} write;
};

/* Where the leader writes. */
struct inbox {
	uint8_t *bytes;
	struct dconn_region *region;
	struct candidate *writer; /* NULL while nobody is granted */
	uint64_t nonce;
	size_t taken; /* into the store */
};

enum role {
	ROLE_FOLLOWER,
	ROLE_REQUESTING,
	ROLE_RECOVERING, /* it has a majority's grants */
	ROLE_LEADER,     /* a majority is in step */
};

STAILQ_HEAD(appends, append);

/* It outlasts dconn_log_destroy(), for its writes and callbacks, and to count incarnations. */
struct dconn_log {
	/* Fixed. */
	struct logs *logs;
	SLIST_ENTRY(dconn_log) older;
	struct log_id id;
	uint32_t count, place; /* of the candidates, and ours among them */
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
	uint64_t confirmed_term; /* the latest whose leader told us of commits */

	enum role role;
	uint64_t term;           /* our latest */
	struct extent recovered; /* what that term began with */

	struct appends appends; /* whose `done` is owed, oldest first */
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

/* Each candidate has terms of its own: those that leave its place when divided by their number. */
static inline uint64_t term_after(const struct dconn_log *log, uint64_t term)
{
	return (term / log->count + 1) * log->count + log->place;
}

/* NULL for one of ours. */
static inline struct candidate *term_owner(struct dconn_log *log, uint64_t term)
{
	const uint64_t place = term % log->count;

	return place == log->place ? NULL : &log->others[place - (place > log->place)];
}

#endif
