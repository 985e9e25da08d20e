/* Starts this rank's candidate, passes on its messages, and keeps its history. */
#ifndef DCONN_CMD_BENCH_FAILOVER_SUPERVISOR_H
#define DCONN_CMD_BENCH_FAILOVER_SUPERVISOR_H

#include "cmd/bench/failover/history.h"
#include "cmd/bench/failover/message.h"

/* Takes a message for the supervisor or its candidate, whose kind is read. The star's thread. */
void supervisor_on_message(enum message_kind kind, struct reader *message);

/* Any thread, between a candidate's MESSAGE_OPENED and its MESSAGE_COLLECT. */
void supervisor_signal(int signal);
/* Any thread, from a candidate's MESSAGE_OPENED until the next MESSAGE_SPAWN. */
const struct history *supervisor_history(void);

#endif
