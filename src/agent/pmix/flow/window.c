#include "agent/pmix/flow/window.h"

#include <sys/param.h>

#include "agent/core/waits.h"
#include "agent/local/process.h"
#include "agent/pmix/compat/shift.h"

/* The head may hold every node's window for one that is stopped, so they share this much. */
#define STEP_WINDOW ((size_t)32 << 20)
#define LEAST_WINDOW ((size_t)64 << 10)
#define MOST_WINDOW ((size_t)4 << 20)
/* So that an agent's heap has its full size after a short burst of small events. */
#define MOST_EVENTS 256
/* What an event takes in libpmix's queues, beyond its packed size. */
#define EVENT_OVERHEAD 1024

struct batch {
	size_t size, count;
	enum reach reach;
};

static struct {
	struct batch asked; /* before the open request; empty if there is none */
	struct batch later;
	enum rpc_status status; /* of that request, on its way from the main thread */
	bool is_awaited;
	struct wait wait;
	struct need need;
	window_reply_fn *on_reply;
} window;

static size_t window_size(void)
{
	return MAX(LEAST_WINDOW, MIN(MOST_WINDOW, STEP_WINDOW / this_agent.job.layout.node_count));
}

static rpc_reply_fn on_drained;

static uint32_t asked_step(void)
{
	return window.asked.reach == REACH_FAMILY ? RPC_ALL : this_agent.step;
}

/* Any thread. */
static void send_request(void *unused)
{
	struct writer body = { 0 };

	if (window.asked.reach == REACH_NODE) {
		write_u8(&body, true);
		rpc_call(&this_agent.rpc, DIRECT_AGENT(this_agent.job.auth.node), TOPIC_DRAIN,
			 &body, 0, on_drained, NULL);
		return;
	}
	write_u32(&body, asked_step());
	rpc_call(&this_agent.rpc, ROOT_HEAD, TOPIC_DRAIN, &body, 0, on_drained, NULL);
}

static void ask_if_due(void)
{
	if (window.asked.size ||
	    (window.later.size < window_size() / 2 && window.later.count < MOST_EVENTS / 2))
		return;
	window.asked = window.later;
	window.later = (struct batch){ 0 };
	send_request(NULL);
}

static void take_reply(pmix_status_t unused, void *context)
{
	const struct batch asked = window.asked;
	const pmix_status_t status = pmix_status_of(window.status);

	if (window.is_awaited)
		wait_end(&this_agent, &window.wait);
	window.is_awaited = false;
	window.asked = (struct batch){ 0 };
	if (status == PMIX_SUCCESS)
		ask_if_due();
	else
		window.later = (struct batch){ window.later.size + asked.size,
					       window.later.count + asked.count,
					       MAX(window.later.reach, asked.reach) };
	window.on_reply(status);
}

/* A session that is full of others' messages refuses requests for a time. */
static void on_drained(void *context, enum rpc_status status, struct reader *body)
{
	window.status = status;
	if (status == RPC_NO_ROOM)
		agent_post(&this_agent, send_request, NULL, LIMIT_DRAIN_RETRY_MS);
	else
		shift_to_pmix(take_reply, NULL);
}

void window_add(size_t size, enum reach reach, window_reply_fn *on_reply)
{
	window.on_reply = on_reply;
	window.later.size += size + EVENT_OVERHEAD;
	window.later.count++;
	window.later.reach = MAX(window.later.reach, reach);
	ask_if_due();
}

bool window_has_room(void)
{
	const size_t size = window.asked.size + window.later.size;

	return size < window_size() && window.asked.count + window.later.count < MOST_EVENTS;
}

void window_await(void)
{
	ask_if_due();
	if (window.is_awaited || window.asked.reach == REACH_NODE)
		return;
	window.is_awaited = true;
	window.need = (struct need){ .step = asked_step() };
	window.wait =
		(struct wait){ .name.kind = WAIT_REQUEST, .needs = &window.need, .need_count = 1 };
	wait_begin(&this_agent, &window.wait);
}
