/* A rank's care of its candidate: it starts it, passes its letters, and keeps its ledger. */
#ifndef DCONN_CMD_BENCH_FAILOVER_KEEPER_H
#define DCONN_CMD_BENCH_FAILOVER_KEEPER_H

#include "cmd/bench/failover/ledger.h"
#include "cmd/bench/failover/letter.h"

/* A letter to the keeper or its candidate, after its kind. The star's thread. */
void keeper_on_letter(enum letter_kind kind, struct reader *letter);

/* Any thread, between a candidate's LETTER_OPENED and its LETTER_COLLECT. */
void keeper_signal(int signal);
/* The same, but it lasts until the next LETTER_SPAWN. */
const struct ledger *keeper_ledger(void);

#endif
