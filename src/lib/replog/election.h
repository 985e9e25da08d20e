/* Chooses the candidate that should lead, and passes messages to leader.c and follower.c. */
#ifndef DCONN_LIB_REPLOG_ELECTION_H
#define DCONN_LIB_REPLOG_ELECTION_H

#include "lib/replog/state.h"

/* Any thread. */
void election_enter(struct dconn_log *log);
void election_leave(struct dconn_log *log);

/* Progress thread. */
/* Acts on whatever has changed. Does nothing for a log that is stopped. */
void election_review(struct dconn_log *log);
/* These three are for a log that is started. Call election_review() afterwards. */
void election_on_round(struct dconn_log *log);
void election_on_link_changed(struct candidate *other);
void election_on_message(struct candidate *other, const struct log_msg *msg);

#endif
