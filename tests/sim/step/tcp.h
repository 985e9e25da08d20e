/*
 * The sessions' transport: a model of TCP. The kernel's part goes on while a process is paused, so
 * it accepts, buffers and acknowledges. A connection that was dialled fails once a segment has gone
 * unacknowledged for LIMIT_STALL_MS, and what it had not delivered is lost.
 */
#ifndef DCONN_SIM_STEP_TCP_H
#define DCONN_SIM_STEP_TCP_H

#include "rpc/transport.h"
#include "step/process.h"

/* There is one listener, and every dial goes to it. */
extern const struct rpc_transport simulated_tcp;

/* As the kernel does when the process ends. */
void tcp_close_all(const struct process *process);
/* Resets the connections that it has dialled. What is on its way is lost. */
void tcp_reset_all(const struct process *process);

#endif
