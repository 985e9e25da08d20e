/* The leader's side: it requests write access, recovers the log, writes entries and commits. */
#ifndef DCONN_LIB_REPLOG_LEADER_H
#define DCONN_LIB_REPLOG_LEADER_H

#include "lib/replog/state.h"

/* Any thread. */
/* Appends that are not committed end with `status`. Does nothing for a follower. */
void leader_resign(struct dconn_log *log, dconn_status status);
/* Commits what a majority holds, and sends followers what they lack. Needs a majority's grants. */
void leader_replicate(struct dconn_log *log);

/* Progress thread. */
/* Begins a term unless one is under way, and takes it as far as it can go. */
void leader_review(struct dconn_log *log);
void leader_on_grant(struct candidate *other, const struct log_msg *grant);
void leader_on_superseded(struct dconn_log *log, uint64_t term);

#endif
