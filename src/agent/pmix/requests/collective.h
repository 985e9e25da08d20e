/*
 * Fence, connect, disconnect, and a group's construct and destruct. The filter takes these requests
 * from libpmix, so the agent itself waits for the local participants, and keeps the time limit.
 *
 * Once they are in, the nodes exchange a status and what each rank gives. An error on one node thus
 * reaches all. A call that runs out of time stays listed, so that a late rank gets the error too,
 * and its next call meets the others' next.
 */
#ifndef DCONN_AGENT_PMIX_REQUESTS_COLLECTIVE_H
#define DCONN_AGENT_PMIX_REQUESTS_COLLECTIVE_H

#include "agent/codec/directives.h"
#include "agent/pmix/compat/connection.h"

struct collective_call;

/* What came of a call. Valid while the kind's functions run. */
struct collective_result {
	uint64_t id;         /* random, and the same on all nodes */
	struct bytes shares; /* of all ranks, joined; none if the call spans steps */
};

/* The functions may be NULL. They run on the main thread after a success, with the first call. */
struct collective_kind {
	/* Once on each node, before any rank is answered. */
	void (*on_success)(const struct collective_call *call, struct collective_result result);
	/* Writes what follows the status in one rank's reply. */
	void (*write_reply)(const struct collective_call *call, const struct greeting *client,
			    struct collective_result result, struct writer *body);
	bool is_fence; /* it has neither, and no shares: the ranks' data travels instead */
};

/* One rank's call. All that it points to but `kind` is from malloc(), and is its own. */
struct collective_call {
	const struct collective_kind *kind;
	struct caller caller;
	char *purpose; /* calls meet if they have the same purpose and participants */
	char *group;   /* a group's name, or NULL */
	struct proc_list procs;
	struct directives directives;
	pmix_status_t refusal; /* an error for all participants, or PMIX_SUCCESS */
	struct writer share;
};

/* Main thread, before any rank connects. */
void collective_init(void);
/* Takes the call, which is from malloc(), and answers it later. Any thread. */
void collective_join(struct collective_call *call);
/*
 * Whether the rank is in a call that still waits for other local ranks. If so, the caller frees its
 * participants, which are none if it spans steps. Any thread.
 */
bool collective_ranks_of(uint32_t rank, struct rank_set *ranks);
/* A local rank has ended or was lost, and need no longer be waited for. Any thread. */
void collective_on_rank_gone(void);

#endif
