/* A stand-in for srun and slurmctld, around the real head. */
#ifndef DCONN_SIM_STEP_LAUNCHER_H
#define DCONN_SIM_STEP_LAUNCHER_H

#include "step/cluster.h"

#define STEP_NAME "1.0"

/* Starts the head, and says how to reach it. */
struct contact launcher_start(void (*signal_host)(struct host *host, int signal_number));
/* The signal reaches each node a little later, unless that is cut off for good. */
void launcher_signal(int signal_number);
/* The head closes once it has this news of every node. */
void launcher_on_host_done(void);

#endif
