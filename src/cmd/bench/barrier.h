/* The barrier benchmark. */
#ifndef DCONN_CMD_BENCH_BARRIER_H
#define DCONN_CMD_BENCH_BARRIER_H

#include "cmd/bench/common/section.h"

extern const struct section barrier_sections[];

#endif
