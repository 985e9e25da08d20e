/* The follower's side: the terms that it has promised, and the inbox that the leader writes to. */
#ifndef DCONN_LIB_REPLOG_FOLLOWER_H
#define DCONN_LIB_REPLOG_FOLLOWER_H

#include "lib/replog/state.h"

/* Revokes the writer, and takes in all that it wrote. Any thread. */
void follower_close_inbox(struct dconn_log *log);
/* Promises to accept no entries of an earlier term. `term` is at least the last one promised. */
void follower_promise(struct dconn_log *log, uint64_t term);
/* Answers the preferred candidate's request, and tells those whose terms were superseded. */
void follower_review(struct dconn_log *log);
/* The candidate that we follow and know to lead, or DCONN_NO_LEADER. */
dconn_node follower_leader(const struct dconn_log *log);

void follower_on_request(struct candidate *other, const struct log_msg *request);
void follower_on_commit(struct candidate *other, const struct log_msg *commit);

#endif
