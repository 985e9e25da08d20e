/* The failover benchmark. message.h describes its processes. */
#ifndef DCONN_CMD_BENCH_FAILOVER_COORDINATOR_H
#define DCONN_CMD_BENCH_FAILOVER_COORDINATOR_H

#include "cmd/bench/common/section.h"

extern const struct section failover_sections[];

/* Opens the star for this benchmark, as team_start() does for the others. */
void failover_start(void);

#endif
