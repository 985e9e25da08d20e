/* Starts and stops the head, and times its verdicts. */
#include <sodium.h>
#include <stdlib.h>

#include "head/report/trace.h"
#include "head/services.h"
#include "head/state.h"
#include "util/clock.h"
#include "util/text.h"

#define REVIEW_MS 200
#define NOTICE_MS 10000
/* Enough for the news of a step that is cancelled, or whose ranks all fail, to come in. */
#define REVIEWS_TO_EXCUSE 2

/*
 * How many reviews in a row a verdict must hold for. News from different nodes comes in any order,
 * and ranks that all end by themselves should be left to do so.
 */
static const unsigned reviews_needed[] = {
	[VERDICT_END] = 3,
	[VERDICT_END_UNLESS_NEWS] = 5000 / REVIEW_MS,
	[VERDICT_NODE_LEFT] = 2000 / REVIEW_MS,
	[VERDICT_END_AFTER_GRACE] = 600000 / REVIEW_MS,
};

void head_review_soon(struct head *head)
{
	if (!head->status && !evtimer_pending(head->review, NULL))
		timer_start(head->review, REVIEW_MS);
}

static void on_notice(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	uint64_t since_ms, now_ms = clock_ms();
	char names[1024];

	if (head->noticed || head->status || !judge_oldest_wait(head->judge, &since_ms))
		return;
	if (now_ms < since_ms + NOTICE_MS) {
		timer_start(head->notice, (unsigned)(since_ms + NOTICE_MS - now_ms));
	} else if (judge_name_laggards(head->judge, names, sizeof(names))) {
		head->noticed = true;
		say("step %s has waited %d s for %s, where not all ranks have called %s_Init; "
		    "still waiting. Is a prolog or an image pull slow there?",
		    head->plan->step_name, NOTICE_MS / 1000, names,
		    protocol_name(judge_protocol(head->judge)));
	}
}

static void carry_out(struct head *head, enum verdict verdict, const struct ending *ending)
{
	if (verdict == VERDICT_NODE_LEFT)
		rulings_on_loss(
			head,
			(struct loss){ .is_node = true, .id = judge_node_that_left(head->judge) },
			ending);
	else
		head_end(head, ending);
}

static void excuse_ranks(struct head *head)
{
	struct ending ending;
	uint32_t rank;

	while (!head->status && judge_excuse_rank(head->judge, &rank, &ending))
		rulings_on_loss(head, (struct loss){ .id = rank }, &ending);
}

static void on_review(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	struct ending ending;
	enum verdict verdict;
	dconn_node node;
	uint32_t id;
	bool excusable;

	while (judge_take_futile_fetch(head->judge, &node, &id))
		seat_send_u32(&head->seats[node], SIDEBAND_RANK_GONE, id);
	on_notice(-1, 0, head);
	verdict = judge_verdict(head->judge, &ending);
	if (verdict != head->verdict)
		head->reviews_held = 0;
	head->verdict = verdict;
	if (verdict == VERDICT_GO_ON)
		return;
	head_review_soon(head);
	excusable = head->plan->goes_on && judge_has_excusable(head->judge);
	if (++head->reviews_held < (excusable ? REVIEWS_TO_EXCUSE : reviews_needed[verdict]))
		return;
	head->reviews_held = 0;
	if (excusable)
		excuse_ranks(head);
	else
		carry_out(head, verdict, &ending);
}

static void destroy(struct head *head)
{
	services_clear(head);
	channel_close(&head->family.to_root);
	listener_close(head->listener);
	for (dconn_node node = 0; head->seats && node < head->plan->layout->node_count; node++)
		seat_clear(&head->seats[node]);
	free(head->seats);
	judge_destroy(head->judge);
	timeline_free(&head->timeline);
	event_discard(head->review);
	event_discard(head->notice);
	event_discard(head->termination.timer);
	parking_close(&head->parking);
	event_discard(head->inquest.tick);
	event_discard(head->rulings.deadline);
	docket_clear(&head->rulings.docket);
	writer_free(&head->rulings.history);
	worker_free(&head->worker);
	sodium_memzero(head, sizeof(*head));
	free(head);
}

static bool prepare(struct head *head, uint16_t *port, struct dconn_error *error)
{
	const struct layout *layout = head->plan->layout;
	int fd;

	if (sodium_init() < 0)
		return error_set(error, "libsodium would not start");
	crypto_box_keypair(head->public_key.bytes, head->secret_key.bytes);
	randombytes_buf(head->secret, sizeof(head->secret));
	if (!worker_init(&head->worker, error))
		return false;
	head->seats = calloc(layout->node_count, sizeof(*head->seats));
	head->judge = judge_create(layout);
	head->review = evtimer_new(head->worker.events, on_review, head);
	head->notice = evtimer_new(head->worker.events, on_notice, head);
	head->termination.timer = evtimer_new(head->worker.events, termination_on_timer, head);
	head->inquest.tick = evtimer_new(head->worker.events, inquest_on_tick, head);
	head->rulings.deadline = evtimer_new(head->worker.events, rulings_on_deadline, head);
	if (!head->seats || !head->judge || !head->review || !head->notice || !head->inquest.tick ||
	    !head->rulings.deadline || !head->termination.timer ||
	    !parking_open(&head->parking, head->worker.events, layout->node_count) ||
	    !family_open(head))
		return error_set(error, "out of memory");
	for (dconn_node node = 0; node < layout->node_count; node++) {
		head->seats[node].head = head;
		STAILQ_INIT(&head->seats[node].parcels);
	}
	fd = net_listen(head->plan->ip, head->plan->ports, port, error);
	if (fd < 0)
		return false;
	head->listener = listener_open(head->worker.events, fd, layout->node_count, caller_arrive,
				       caller_evict, head);
	return head->listener || error_set(error, "out of memory");
}

struct head *head_start(const struct head_plan *plan, struct contact *contact,
			struct dconn_error *error)
{
	struct head *head = calloc(1, sizeof(*head));

	if (!head) {
		error_set(error, "out of memory");
		return NULL;
	}
	head->plan = plan;
	head->timeline = timeline_start(plan->layout->node_count);
	docket_init(&head->rulings.docket);
	if (prepare(head, &contact->port, error) &&
	    worker_start(&head->worker, "dconn-head", error)) {
		contact->head_key = head->public_key;
		return head;
	}
	destroy(head);
	return NULL;
}

static void sum_up(const struct head *head)
{
	const struct head_plan *plan = head->plan;

	if (head->report.heard || (plan->report && (!head->status || head->rulings.docket.view)))
		report_say(&head->report, &head->timeline, plan->layout, plan->step_name);
	if (plan->trace && plan->trace[0])
		trace_write(plan->trace, &head->timeline, plan->layout, plan->step_name,
			    plan->lineage.step != 0);
}

int head_stop(struct head *head)
{
	int status;

	if (!head)
		return 0;
	worker_stop(&head->worker);
	termination_finish(head);
	family_close(head);
	status = head->status;
	sum_up(head);
	if (head->family.status && (!status || status == ENDED_WITH_ZERO))
		status = head->family.status;
	destroy(head);
	return status;
}
