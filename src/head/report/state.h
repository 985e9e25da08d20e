/* What the head has heard for the report, the trace and the record, as their files see it. */
#ifndef DCONN_HEAD_REPORT_STATE_H
#define DCONN_HEAD_REPORT_STATE_H

#include "head/core/context.h"
#include "head/report/timeline.h"

/* See recording.h. */
struct recording {
	bool is_wanted;            /* by any node */
	bool is_wanted_by_first;   /* whose monitor would log it */
	struct rpc_sender request; /* its id is 0 unless one is held */
	enum record_draft taken;   /* what the monitor had when it last asked */
};

/* Asks the launcher why it has signalled the tasks. */
struct time_limit_check {
	struct blocking_call call;
	bool (*ask)(void); /* NULL until the call is made */
	bool is_done;
	bool is_reached; /* the call's, until it is done */
};

struct report {
	struct writer warned; /* the kinds of warning so far, as texts */
	struct timeline timeline;
	char asked[128]; /* DCONN_BACKEND, once a node has asked for a report */
	struct client_kinds clients;
	struct backend_use backends[MAX_BACKENDS];
	uint32_t *fallbacks;                      /* by node; NULL until there is one */
	uint32_t agents_decisions, own_decisions; /* on losses */
	bool has_lost_node;

	/* If the error manager has ended the step. */
	enum ending_kind ending_kind;
	uint32_t exits_before_end;

	uint64_t closed_ms,
		closed_us; /* when the tasks had ended: by clock_ms(), and the wall clock */
	struct recording recording;
	struct time_limit_check time_limit;
};

#endif
