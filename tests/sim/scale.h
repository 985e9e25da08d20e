/* The collectives of a start-up on many healthy nodes, under a cost model. */
#ifndef DCONN_SIM_SCALE_H
#define DCONN_SIM_SCALE_H

#include "network/costs.h"

/* Prints one line. Fails if a node's traffic grows beyond log N, or the head's beyond N. */
void scale_run(uint32_t node_count, uint32_t bytes, struct costs costs);

#endif
