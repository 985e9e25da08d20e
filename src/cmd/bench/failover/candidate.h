/* The process that takes part in the log, and appends to it without pause while it leads. */
#ifndef DCONN_CMD_BENCH_FAILOVER_CANDIDATE_H
#define DCONN_CMD_BENCH_FAILOVER_CANDIDATE_H

/* The argv[0] that makes the benchmark's program a candidate. */
#define CANDIDATE_NAME "dconn-candidate"
/* A channel to the supervisor. It puts the rank that a message is for (4) before the message. */
#define CANDIDATE_CHANNEL_FD 0
#define CANDIDATE_HISTORY_FD 3

/* Runs until it is killed, or its supervisor has gone. */
int candidate_main(void);

#endif
