/*
 * Published names across the families of a job. A root that uses names subscribes to each peer's,
 * and keeps copies in its own store, so every lookup is answered there.
 *
 * A TOPIC_SHARE_NAMES begins with what it says. A subscription is answered after the names that
 * exist. A new name has its id, its publisher's step, and a name_call that would publish it. One
 * that is dropped, or that a peer has read and so used up, has its id and its key.
 */
#ifndef DCONN_HEAD_SERVICES_NAME_SHARING_H
#define DCONN_HEAD_SERVICES_NAME_SHARING_H

#include "head/core/context.h"
#include "head/names/name_store.h"

/* Part of its owner. */
struct name_sharing {
	struct head *head;
	struct name_store store;
	bool is_on, is_search_slow, has_warned;
	struct rpc_sender *unanswered; /* calls that have changed a name */
	uint32_t unanswered_count;
	struct event *deadline;
};

void name_sharing_init(struct name_sharing *sharing, struct head *head);
void name_sharing_free(struct name_sharing *sharing);

/* A rank of the family has used a name that reaches beyond its step. */
void name_sharing_start(struct name_sharing *sharing);
/* Whether the store has the names of all steps that can be reached. */
bool name_sharing_is_complete(const struct name_sharing *sharing);
/* Replies with RPC_OK once the peers have our changes, so that their lookups see them. */
void name_sharing_reply(struct name_sharing *sharing, struct rpc_sender to);
/* After any change of the peers or of the store. */
void name_sharing_review(struct name_sharing *sharing);
/* TOPIC_SHARE_NAMES. */
void name_sharing_receive(struct name_sharing *sharing, struct rpc_sender from,
			  struct reader *body);

#endif
