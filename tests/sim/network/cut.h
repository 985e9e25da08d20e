/* Faults of the network between two sets of nodes. They act on a packet as it is sent. */
#ifndef DCONN_SIM_NETWORK_CUT_H
#define DCONN_SIM_NETWORK_CUT_H

#include "network/delay.h"

enum side {
	SIDE_NEITHER,
	SIDE_NEAR,
	SIDE_FAR
};

enum cut_effect {
	CUT_HOLDS,   /* nothing passes until the end, when the transport sends it again */
	CUT_SLOWS,   /* each packet takes up to a few rounds */
	CUT_REFUSES, /* dials fail; links that are up go on */
};

struct cut {
	enum side *sides;     /* by node */
	bool outward, inward; /* from the near side, and to it */
	unsigned media;
	sim_time end; /* may be NEVER */

	enum cut_effect effect;
	const struct cut *older;
};

/* For the caller to fill in, and begin. */
struct cut *cut_create(void);
void cut_begin(struct cut *cut, enum cut_effect effect);
void cuts_clear(void);

/* When a packet that is sent now arrives. May be NEVER. */
sim_time trip_arrival(struct trip trip);
bool trip_is_refused(struct trip trip);
/* Whether any cut of this run lay between the two. */
bool cuts_ever_parted(const struct node *a, const struct node *b);
/* Whether one that never ends does. */
bool cuts_part_for_good(const struct node *a, const struct node *b);

#endif
