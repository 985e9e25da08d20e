/* One of the other candidates of a log: whether it is alive, and sending to it. */
#ifndef DCONN_LIB_REPLOG_CANDIDATE_H
#define DCONN_LIB_REPLOG_CANDIDATE_H

#include "lib/replog/state.h"

/* Whether its log is started, its link is not broken, and its heartbeat moves. Progress thread. */
bool candidate_is_alive(const struct candidate *other);
/* Fills in the log's id. False if it was not sent; the next review then tries again. */
bool candidate_send(const struct candidate *other, struct log_msg msg);

#endif
