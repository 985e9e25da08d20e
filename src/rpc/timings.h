/* When a node reached each moment of its start-up, for the report, the trace and the record. */
#ifndef DCONN_RPC_TIMINGS_H
#define DCONN_RPC_TIMINGS_H

#include "job/rank_state.h"
#include "util/wire.h"

#define MAX_CLIENT_KINDS 4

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

/* What some ranks speak. */
struct client_kind {
	enum protocol protocol;
	uint32_t release; /* of libpmix, with a byte each for minor and patch; of PMI, 1 or 2 */
};

struct client_kinds {
	struct client_kind kinds[MAX_CLIENT_KINDS];
	uint32_t count;
};

struct timings {
	const char *asked;          /* DCONN_BACKEND; empty if the node wants no report */
	const char *backend;        /* that the connections used; empty if there were none */
	const char *former_backend; /* under which they were reported before; else empty */
	uint32_t connections;       /* to nodes with a lower id, so that each counts once */
	uint64_t at_us[MOMENTS];    /* by the node's wall clock; 0 for one that has not come */
	struct client_kinds clients;
	bool is_recorded; /* the site keeps a record of the step */
};

/* False if it is there already, or if there is no room. */
bool client_kinds_add(struct client_kinds *clients, struct client_kind kind);
/* "PMIx 4.2.2", or "PMI 2". */
void client_kind_name(struct client_kind kind, char *text, size_t size);
void client_kinds_write(const struct client_kinds *clients, struct writer *writer);
struct client_kinds client_kinds_read(struct reader *reader);

void timings_write(const struct timings *timings, struct writer *writer);
struct timings timings_read(struct reader *reader);

#endif
