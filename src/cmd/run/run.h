/* dconn run: a launcher whose nodes are all this machine. */
#ifndef DCONN_CMD_RUN_RUN_H
#define DCONN_CMD_RUN_RUN_H

#include "cmd/run/request/request.h"

/* A node's monitor listens at this and its number, in the folder TMPDIR/dconn.PID.XXXXXX. */
#define RUN_SOCKET_PREFIX "socket"

/* Returns the exit status. Once in a process's life. */
int run_job(const struct run_request *request);

#endif
