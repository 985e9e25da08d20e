/* Takes each rank through the script. A rank's calls run on its agent's main loop. */
#ifndef DCONN_SIM_STEP_RANKS_H
#define DCONN_SIM_STEP_RANKS_H

#include "step/oracle.h"

struct rank_hooks {
	/* The first rank has got to that operation. */
	void (*on_reached)(uint32_t position);
	/* The last rank has become idle. All stay so until ranks_wake(). */
	void (*on_idle)(void);
};

void ranks_prepare(struct rank_hooks given);
void ranks_start(struct host *host);
/* Ends the idle operation, also for ranks that have yet to reach it. */
void ranks_wake(void);
/* One of the three deaths of a rank. */
void ranks_strike(struct rank *rank, enum death death);

#endif
