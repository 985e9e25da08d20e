/* The process that takes part in the log, and appends to it without pause while it leads. */
#ifndef DCONN_CMD_BENCH_FAILOVER_CANDIDATE_H
#define DCONN_CMD_BENCH_FAILOVER_CANDIDATE_H

/* The argv[0] that makes the benchmark's program a candidate. */
#define CANDIDATE_NAME "dconn-candidate"
/* A channel to the keeper. It puts the rank that a letter is for (4) before the letter. */
#define CANDIDATE_CHANNEL_FD 0
#define CANDIDATE_LEDGER_FD 3

/* Runs until it is killed, or its keeper has gone. */
int candidate_main(void);

#endif
