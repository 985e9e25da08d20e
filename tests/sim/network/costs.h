/*
 * A cost model, in place of the random delays. Work takes its turn on a processor, a packet is work
 * at both ends, and one on the sideband passes through the head too.
 */
#ifndef DCONN_SIM_NETWORK_COSTS_H
#define DCONN_SIM_NETWORK_COSTS_H

#include "network/delay.h"

struct costs {
	uint32_t cores;     /* that all share; 0 if each node and the head has its own */
	uint32_t call_us;   /* from one fence's end, through the rank, to the next one's upcall */
	uint32_t packet_us; /* at each end */
	uint32_t mb_per_s;  /* of a payload's handling, at each end */
	uint32_t latency_us;
};

/* Since the last costs_take_traffic(). */
struct traffic {
	uint32_t most_frames; /* that one node has sent */
	uint64_t through_head;
};

/* After the scene. It lasts until costs_end(). */
void costs_begin(struct costs costs);
void costs_end(void);
bool costs_apply(void);
/* Each books the work, and returns how long from now it ends. */
sim_time costs_of_trip(struct trip trip);
sim_time costs_of_call(const struct node *node);

struct traffic costs_take_traffic(void);

#endif
