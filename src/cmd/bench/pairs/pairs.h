/* The half of dconn check that runs under a launcher. */
#ifndef DCONN_CMD_BENCH_PAIRS_PAIRS_H
#define DCONN_CMD_BENCH_PAIRS_PAIRS_H

#include "cmd/check/pairs.h"

/* Returns the exit status. */
int pairs_main(char *const arguments[PAIRS_ARGUMENTS]);

#endif
