/* The pingpong benchmark. */
#ifndef DCONN_CMD_BENCH_PINGPONG_H
#define DCONN_CMD_BENCH_PINGPONG_H

#include "cmd/bench/common/section.h"

extern const struct section pingpong_sections[];

#endif
