/* Takes each loss to the council, decides in its place if it cannot, and tells all agents. */
#include "head/state.h"
#include "util/clock.h"
#include "util/text.h"

/* How long the council may take over a decision, and over connecting and electing before that. */
#define DECIDE_MS 500
#define ELECT_MS 1000

static uint32_t members(const struct head *head)
{
	return council_size(head->plan->layout->node_count);
}

/* Not while a member runs on without us: the others' dials to it would count as failed links. */
static bool can_sit(const struct head *head)
{
	uint32_t present = 0;

	for (dconn_node node = 0; node < members(head); node++) {
		const struct seat *seat = &head->seats[node];

		if (seat->left && !judge_has_ended(head->judge, node))
			return false;
		present += seat_is_taken(seat) && !seat->lost && !seat->suspicion.confirmed;
	}
	return present > members(head) / 2;
}

static void set_convened(struct head *head, bool convened)
{
	if (head->rulings.convened == convened)
		return;
	head->rulings.convened = convened;
	head->rulings.convened_ms = clock_ms();
	for (dconn_node node = 0; node < members(head); node++)
		seat_send_u32(&head->seats[node], SIDEBAND_CONVENE, convened);
}

void rulings_convene(struct head *head)
{
	if (can_sit(head))
		set_convened(head, true);
}

void rulings_adjourn_if_idle(struct head *head)
{
	if (TAILQ_EMPTY(&head->rulings.docket.open) && LIST_EMPTY(&head->inquest.suspects))
		set_convened(head, false);
}

static void set_deadline(struct head *head)
{
	const uint64_t sat_ms = clock_ms() - head->rulings.convened_ms;
	const unsigned electing_ms = sat_ms < ELECT_MS ? ELECT_MS - (unsigned)sat_ms : 0;

	timer_start(head->rulings.deadline, can_sit(head) ? electing_ms + DECIDE_MS : 0);
}

static void publish(struct head *head, const struct decision *decision)
{
	struct writer body = { 0 };

	decision_write(decision, &body);
	write_bytes(&head->rulings.history, writer_bytes(&body));
	if (body.failed || head->rulings.history.failed)
		head_end_for_memory(head);
	for (dconn_node node = 0; !head->status && node < head->plan->layout->node_count; node++)
		seat_send(&head->seats[node], SIDEBAND_DECISION, writer_bytes(&body));
	writer_free(&body);
}

/* False if it comes too late. */
static bool enact(struct head *head, const struct decision *decision)
{
	struct rulings *rulings = &head->rulings;

	if (head->status || !docket_apply(&rulings->docket, decision))
		return false;
	if (rulings->ending.status && decision_ends_step(decision))
		head_end(head, &rulings->ending);
	else
		publish(head, decision);
	if (TAILQ_EMPTY(&rulings->docket.open))
		evtimer_del(rulings->deadline);
	else
		set_deadline(head);
	rulings_adjourn_if_idle(head);
	return true;
}

void rulings_on_decision(struct head *head, const struct decision *decision)
{
	head->report.agents_decisions += enact(head, decision);
}

void rulings_on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	struct decision decision;

	if (docket_draft(&head->rulings.docket, &decision))
		head->report.own_decisions += enact(head, &decision);
}

static void testify(struct head *head, struct loss loss)
{
	struct writer body = { 0 };

	loss_write(loss, &body);
	for (dconn_node node = 0; head->rulings.convened && node < members(head); node++)
		seat_send(&head->seats[node], SIDEBAND_TESTIMONY, writer_bytes(&body));
	writer_free(&body);
}

/* Each node gets a line, but of the ranks only the first: srun names them all. */
static void announce(struct head *head, struct loss loss, const struct ending *ending)
{
	if (loss.is_node || !head->rulings.told_of_rank)
		say("%s; step %s goes on without it", ending->cause, head->plan->step_name);
	head->rulings.told_of_rank |= !loss.is_node;
}

void rulings_on_loss(struct head *head, struct loss loss, const struct ending *ending)
{
	struct rulings *rulings = &head->rulings;
	const bool is_first = TAILQ_EMPTY(&rulings->docket.open);

	loss.is_fatal = !head->plan->goes_on;
	if (!docket_add(&rulings->docket, loss)) {
		head_end_for_memory(head);
		return;
	}
	if (loss.is_node) {
		head->seats[loss.id].lost = true;
		judge_excuse_node(head->judge, loss.id);
		family_on_node_gone(head, loss.id);
	}
	if (!loss.is_fatal)
		announce(head, loss, ending);
	else if (!rulings->ending.status)
		rulings->ending = *ending;
	rulings_convene(head);
	testify(head, loss);
	if (is_first)
		set_deadline(head);
}

void rulings_tell_history(struct head *head, struct seat *seat)
{
	struct reader history;

	if (!head->rulings.docket.view)
		return;
	history = reader_of(writer_bytes(&head->rulings.history));
	while (history.rest.size && !history.failed)
		seat_send(seat, SIDEBAND_DECISION, read_bytes(&history));
}
