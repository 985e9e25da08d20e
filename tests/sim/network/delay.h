/* How long things take when nothing is wrong. The figures are here, or in a cost model. */
#ifndef DCONN_SIM_NETWORK_DELAY_H
#define DCONN_SIM_NETWORK_DELAY_H

#include "node.h"

/* One packet's way. */
struct trip {
	enum medium medium;
	struct node *from, *to;
	size_t size;
};

/* Once for each run, after the scene. */
void delay_choose(void);
/* Of a small packet on a backend. */
sim_time delay_typical(void);
sim_time delay_of_trip(struct trip trip);
/* From when a thread could run until it does. */
sim_time delay_of_waking(void);

#endif
