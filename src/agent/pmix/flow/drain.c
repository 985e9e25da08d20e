/*
 * libpmix does not show what it has queued for a rank. But it writes whenever the socket has room.
 * So its queues are empty if it has written no event between two looks, and every socket has room.
 */
#include "agent/pmix/flow/drain.h"

#include "agent/local/process.h"
#include "agent/pmix/compat/connection.h"
#include "agent/pmix/compat/shift.h"

struct waiter {
	STAILQ_ENTRY(waiter) in_order;
	struct rpc_sender from;
	uint64_t looks; /* when it came */
};

/* libpmix's thread. A look is due whenever there is a waiter. */
static struct {
	STAILQ_HEAD(, waiter) waiters;
	uint64_t looks;
	uint64_t events_written; /* at the last look */
} drain = { .waiters = STAILQ_HEAD_INITIALIZER(drain.waiters) };

static void look(pmix_status_t unused, void *context);

static void shift_to_look(void *unused)
{
	shift_to_pmix(look, NULL);
}

/* Answers those who were here at the last look too. */
static void answer_waiters(void)
{
	struct waiter *waiter;

	while ((waiter = STAILQ_FIRST(&drain.waiters)) && waiter->looks < drain.looks) {
		STAILQ_REMOVE_HEAD(&drain.waiters, in_order);
		rpc_reply(&this_agent.rpc, waiter->from, RPC_OK, NULL);
		free(waiter);
	}
}

static void look(pmix_status_t unused, void *context)
{
	const bool has_room = connection_all_have_room();

	if (has_room && drain.events_written == connection_events_written())
		answer_waiters();
	drain.events_written = connection_events_written();
	drain.looks++;
	if (!STAILQ_EMPTY(&drain.waiters))
		agent_post(&this_agent, shift_to_look, NULL,
			   has_room ? LIMIT_DRAIN_LOOK_MS : LIMIT_FULL_QUEUE_MS);
}

static void add_waiter(pmix_status_t unused, void *context)
{
	struct waiter *waiter = context;
	const bool is_first = STAILQ_EMPTY(&drain.waiters);

	waiter->looks = drain.looks;
	STAILQ_INSERT_TAIL(&drain.waiters, waiter, in_order);
	if (is_first)
		look(PMIX_SUCCESS, NULL);
}

/* The shift puts it behind the events that came before it. */
void drain_on_request(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	if (read_u8(body))
		shift_to_pmix(add_waiter, NEW(struct waiter, .from = from));
	else
		rpc_reply(&agent->rpc, from, RPC_OK, NULL);
}
