/* The node's tasks, which wait before their exec until the server is ready. Main thread. */
#ifndef DCONN_AGENT_LOCAL_TASKS_H
#define DCONN_AGENT_LOCAL_TASKS_H

#include "agent/core/agent.h"

/* Blocks until each has checked in or ended. `on_ended` is called now and later, for each end. */
void tasks_await_check_ins(void (*on_ended)(void));
/* Takes the monitor's news of ended tasks. False once the last has ended. */
bool tasks_read_notes(void);
/* Of the task at `index` in job_local_ranks(). The pid is 0 if it never checked in. */
pid_t tasks_pid(uint32_t index);
int tasks_socket(uint32_t index);
/* Those that still run. */
void tasks_signal(struct agent *agent, int signal_number);

#endif
