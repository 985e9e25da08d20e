/* dconn run: a launcher whose nodes are all this machine. */
#ifndef DCONN_CMD_RUN_RUN_H
#define DCONN_CMD_RUN_RUN_H

#include <stdbool.h>
#include <stdint.h>

/* Each is a process or more on one machine. */
#define MAX_SIMULATED_NODES 1024
#define MAX_SIMULATED_RANKS 65535

/* A node's monitor listens at this and its number, in the folder TMPDIR/dconn.PID.XXXXXX. */
#define RUN_SOCKET_PREFIX "socket"

/* Returns the exit status. Once in a process's life. */
int run_job(uint32_t node_count, uint32_t rank_count, bool goes_on, char *const *command);

#endif
