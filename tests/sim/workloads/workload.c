#include "workloads/workload.h"

#include "network/delay.h"
#include "random.h"
#include "record.h"
#include "system/thread.h"

static unsigned open_calls;

void program_sleep_until(sim_time end, const char *awaited)
{
	running_thread->awaited = awaited;
	thread_block(end);
}

void program_dawdle(unsigned steps)
{
	const sim_time most = random_one_in(2) ? 2 * delay_typical() : 4 * scene.calm / steps;

	program_sleep_until(now() + random_between(0, most), "its next step");
}

unsigned random_timeout_ms(void)
{
	return random_one_in(3) ? scene_round_ms() * (1 + random_below(30)) : 0;
}

void call_begin(struct call *call)
{
	*call = (struct call){ 0 };
	open_calls++;
}

void call_end(void *context, dconn_status status)
{
	struct call *call = context;

	CHECK(!call->ended, "a call of n%u ended twice", running_node->id);
	call->ended = true;
	call->status = status;
	open_calls--;
	if (call->waiter)
		thread_wake(call->waiter);
}

dconn_status call_await(struct call *call, dconn_status returned, const char *awaited)
{
	if (returned != DCONN_OK)
		call_end(call, returned);
	call->waiter = running_thread;
	if (!call->ended)
		program_sleep_until(NEVER, awaited);
	return call->status;
}

void calls_check_ended(void)
{
	CHECK(!open_calls, "%u calls never ended, not even when their instance was closed",
	      open_calls);
}

void check_failure_has_cause(const char *name, dconn_status status, struct members members,
			     unsigned timeout_ms)
{
	TRACE("n%u's %s fails: %s", running_node->id, name, dconn_status_text(status));
	CHECK(status == DCONN_ETIMEDOUT
		      ? timeout_ms != 0
		      : status == DCONN_EUNREACH && members_have_pair(members, nodes_are_parted),
	      "n%u's %s failed for no cause: %s", running_node->id, name,
	      dconn_status_text(status));
	tallies[TALLY_POISONED]++;
}
