/* When a node reached each moment of its start-up, for DCONN_REPORT and DCONN_TRACE. */
#ifndef DCONN_RPC_TIMINGS_H
#define DCONN_RPC_TIMINGS_H

#include "util/wire.h"

/* Of a node's start-up. */
enum moment {
	MOMENT_STARTED,     /* the agent runs */
	MOMENT_SERVING,     /* the tasks may run */
	MOMENT_DIALLED,     /* the head */
	MOMENT_JOINED,      /* the head has answered */
	MOMENT_OPENED,      /* the backend */
	MOMENT_CONNECTED,   /* to a node with a lower id: as a rule, the parent in the tree */
	MOMENT_INITIALIZED, /* the last rank has called PMIx_Init */
	MOMENT_FENCING,     /* the last rank is in the first fence */
	MOMENT_FENCED,      /* that fence has ended */
	MOMENTS,
};

struct timings {
	const char *asked;    /* DCONN_BACKEND; empty if the node wants no report, only a trace */
	const char *backend;  /* that the connections used; empty if there were none */
	uint32_t connections; /* to nodes with a lower id, so that each counts once */
	uint64_t at_us[MOMENTS]; /* by the node's wall clock; 0 for one that has not come */
};

void timings_write(const struct timings *timings, struct writer *writer);
struct timings timings_read(struct reader *reader);

#endif
