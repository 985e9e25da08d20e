#include "step/echo.h"

#include "arena.h"
#include "random.h"
#include "record.h"
#include "step/counts.h"

#define MOST_NOTIFICATIONS 4
/* Enough to make a session acknowledge by itself. */
#define MOST_PADDING 10000

struct request {
	uint32_t number;
	rpc_reply_fn *done;
	void *context;
};

/* By sender and receiver. */
static uint32_t sent[MOST_HOSTS][MOST_HOSTS], received[MOST_HOSTS][MOST_HOSTS];

/* A request is refused, and not kept, once its sender or its receiver has been given up. */
void echo_serve(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	const struct host *host = host_of(agent);
	const uint32_t number = read_u32(body);
	uint32_t *due = &received[from.address.node][host->id];
	struct writer reply = { 0 };

	CHECK(number == *due || (number > *due && (host->is_silenced ||
						   cluster.hosts[from.address.node].is_silenced)),
	      "n%u gets message %u of n%u, where %u is due", host->id, number, from.address.node,
	      *due);
	CHECK(pattern_matches(number, body->rest.data, body->rest.size),
	      "n%u gets a damaged message", host->id);
	*due = number + 1;
	count(COUNT_ECHOES);
	write_u32(&reply, number);
	rpc_reply(&agent->rpc, from, RPC_OK, &reply);
}

static struct writer message_of(uint32_t number)
{
	const size_t size = random_magnitude(1, MOST_PADDING);
	uint8_t padding[MOST_PADDING];
	struct writer body = { 0 };

	pattern_fill(number, padding, size);
	write_u32(&body, number);
	write_raw(&body, padding, size);
	return body;
}

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	const struct request *request = context;

	CHECK(status != RPC_OK || read_u32(body) == request->number,
	      "a request gets the reply to another");
	request->done(request->context, status, body);
}

void echo_send(struct host *from, const struct host *to, unsigned timeout_ms, rpc_reply_fn *done,
	       void *context)
{
	struct request *request = arena_allocate(1, sizeof(*request));
	uint32_t *next = &sent[from->id][to->id];
	struct writer body;

	for (unsigned left = random_below(MOST_NOTIFICATIONS + 1); left; left--) {
		body = message_of((*next)++);
		rpc_notify(&from->agent.rpc, OWN_AGENT(to->id), TOPIC_ECHO, &body);
	}
	*request = (struct request){ (*next)++, done, context };
	body = message_of(request->number);
	rpc_call(&from->agent.rpc, OWN_AGENT(to->id), TOPIC_ECHO, &body, timeout_ms, on_reply,
		 request);
}
