/* The program that every rank runs, as a seed has chosen it. */
#ifndef DCONN_SIM_STEP_SCRIPT_H
#define DCONN_SIM_STEP_SCRIPT_H

#include "step/cluster.h"

#define MOST_OPERATIONS 12

enum operation_kind {
	OPERATION_INIT,
	OPERATION_FENCE,
	OPERATION_GET,    /* of what some rank commits in this same operation */
	OPERATION_LOOKUP, /* likewise, of a name that it publishes */
	OPERATION_ECHO,   /* numbered messages to some agent, through the head */
	OPERATION_REDUCE, /* ranks wait for each other inside MPI, where no agent sees it */
	OPERATION_IDLE,   /* all ranks compute for a long time */
	OPERATION_FINALIZE,
};

struct operation {
	enum operation_kind kind;
	uint64_t ranks; /* that take part */
	bool collects;
	const struct host *refuser; /* enters the fence with an error; may be NULL */
	sim_time longest_delay;     /* for which a rank computes before it */
};

struct script {
	struct operation operations[MOST_OPERATIONS];
	uint32_t length;
};

extern struct script script;

/* After the cluster. */
void script_choose(void);
const char *operation_name(enum operation_kind kind);

#endif
