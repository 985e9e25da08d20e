#include "agent/core/post.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "agent/core/agent.h"
#include "agent/core/uplink.h"
#include "agent/services.h"
#include "util/clock.h"

struct request {
	TAILQ_ENTRY(request) by_age;
	uint32_t id;
	unsigned timeout_ms;
	struct event *timer;
	post_reply_fn *done;
	void *context;
};

static struct {
	_Atomic uint32_t last_id;
	/* The main thread's. */
	TAILQ_HEAD(, request) pending;
	bool lost;
} post = { .pending = TAILQ_HEAD_INITIALIZER(post.pending) };

static void send_letter(struct letter letter, struct writer *body)
{
	struct writer message = { 0 };

	if (body && (body->buffer || body->failed))
		letter.body = must_write(body);
	letter_write(&letter, &message);
	if (body)
		writer_free(body);
	uplink_send(SIDEBAND_POST, &message);
}

static void finish(struct request *request, enum post_status status, struct bytes bytes)
{
	struct reader body = reader_of(bytes);

	TAILQ_REMOVE(&post.pending, request, by_age);
	event_discard(request->timer);
	request->done(request->context, status, &body);
	free(request);
}

static void on_timeout(evutil_socket_t fd, short what, void *request)
{
	finish(request, POST_TIMED_OUT, (struct bytes){ 0 });
}

static void await_reply(void *argument)
{
	struct request *request = argument;

	TAILQ_INSERT_TAIL(&post.pending, request, by_age);
	if (post.lost) {
		finish(request, POST_UNREACHABLE, (struct bytes){ 0 });
	} else if (request->timeout_ms) {
		request->timer = must(evtimer_new(agent.events, on_timeout, request));
		timer_start(request->timer, request->timeout_ms);
	}
}

void post_ask(struct address to, enum post_kind kind, struct writer *body, unsigned timeout_ms,
	      post_reply_fn *done, void *context)
{
	struct request *request = must(malloc(sizeof(*request)));
	uint32_t id;

	do
		id = ++post.last_id;
	while (!id);
	*request = (struct request){
		.id = id, .timeout_ms = timeout_ms, .done = done, .context = context
	};
	agent_post(await_reply, request, 0);
	send_letter((struct letter){ .to = to, .from.id = id, .kind = kind }, body);
}

void post_tell(struct address to, enum post_kind kind, struct writer *body)
{
	send_letter((struct letter){ .to = to, .kind = kind }, body);
}

void post_reply(struct sender to, enum post_status status, struct writer *body)
{
	if (to.id)
		send_letter((struct letter){ .to = to.address, .from.id = to.id, .status = status },
			    body);
	else if (body)
		writer_free(body);
}

/* One that comes after its time limit finds nobody. */
static void on_reply(const struct letter *letter)
{
	struct request *request;

	TAILQ_FOREACH(request, &post.pending, by_age) {
		if (request->id == letter->from.id) {
			finish(request, letter->status, letter->body);
			return;
		}
	}
}

void post_on_letter(const struct letter *letter)
{
	struct reader body = reader_of(letter->body);

	if (letter->kind == POST_REPLY)
		on_reply(letter);
	else if (agent_services[letter->kind])
		agent_services[letter->kind](letter->from, &body);
	else
		post_reply(letter->from, POST_UNSUPPORTED, NULL);
}

void post_on_uplink_lost(void)
{
	post.lost = true;
	for (struct request *request = TAILQ_FIRST(&post.pending), *next; request; request = next) {
		next = TAILQ_NEXT(request, by_age);
		finish(request, POST_UNREACHABLE, (struct bytes){ 0 });
	}
}

pmix_status_t post_status_to_pmix(enum post_status status)
{
	static const pmix_status_t statuses[POST_STATUSES] = {
		[POST_OK] = PMIX_SUCCESS,
		[POST_FAILED] = PMIX_ERROR,
		[POST_UNREACHABLE] = PMIX_ERR_UNREACH,
		[POST_TIMED_OUT] = PMIX_ERR_TIMEOUT,
		[POST_MALFORMED] = PMIX_ERR_BAD_PARAM,
		[POST_UNSUPPORTED] = PMIX_ERR_NOT_SUPPORTED,
		[POST_NOT_FOUND] = PMIX_ERR_NOT_FOUND,
		[POST_DUPLICATE] = PMIX_ERR_DUPLICATE_KEY,
		[POST_NO_ROOM] = PMIX_ERR_OUT_OF_RESOURCE,
		[POST_FORBIDDEN] = PMIX_ERR_NO_PERMISSIONS,
	};

	return statuses[status];
}
