/*
 * A spawn, at the root's head. It starts a launcher, whose agents ask for the order, check it, and
 * report. If all are ready, the new step and the others are made known to each other. Only then do
 * its tasks run, and the parent hears. A spawn that is refused runs no program on any node.
 */
#ifndef DCONN_HEAD_SPAWN_SPAWN_H
#define DCONN_HEAD_SPAWN_SPAWN_H

#include "head/services.h"

struct child;

struct birth {
	enum {
		BIRTH_STARTING,
		BIRTH_INTRODUCING,
		BIRTH_DONE,
		BIRTH_REFUSED
	} stage;
	struct sender asker;
	char asker_name[64], program[128]; /* for the user */
	uint32_t rank_count;
	struct writer order, info;
	struct event *deadline;
	struct sender *ready; /* the agents that wait for our word */
	uint32_t ready_count;
};

/* POST_SPAWN, POST_ORDER and POST_READY. */
head_service_fn births_on_spawn, births_on_order, births_on_ready;
/* The child has ended. Fails its spawn if that is still open, and frees what it held. */
void birth_end(struct child *child);

#endif
