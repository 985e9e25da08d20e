/* A stand-in for slurmstepd and the monitor's watch over its tasks, around the real reporter. */
#ifndef DCONN_SIM_STEP_MONITOR_H
#define DCONN_SIM_STEP_MONITOR_H

#include "step/cluster.h"

/* Once the agent has its job. */
void monitor_start(struct host *host);
void monitor_on_note(struct agent *agent, const struct note *note);
/* Ends the task, unless it has ended. `status` is as from wait(). The agent goes with the last. */
void monitor_end_task(struct rank *rank, int status);
/* These two end all tasks: the first for the launcher, the second for the agent. */
void monitor_signal_tasks(struct host *host, int signal_number);
void monitor_kill_tasks(struct host *host, int signal_number);
void monitor_kill_agent(struct host *host);

#endif
