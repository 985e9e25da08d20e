/* The node's tasks, which wait before their exec until the server is ready. Main thread. */
#ifndef DCONN_AGENT_LOCAL_TASKS_H
#define DCONN_AGENT_LOCAL_TASKS_H

#include <stdint.h>
#include <sys/types.h>

/* Blocks until each has checked in or ended. */
void tasks_await_check_ins(void);
/* Of the task at `index` in job_local_ranks(); 0 if it never checked in. */
pid_t tasks_pid(uint32_t index);
/* Gives each its environment, which lets it run, and then listens for PMI. */
void tasks_release(void);
/* Send SIGTERM and SIGKILL to those that still run. */
void tasks_terminate(void);
void tasks_kill(void);

#endif
