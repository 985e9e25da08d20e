/*
 * Decides whether a silent node is lost. It takes two witnesses, on two paths: an agent that waits
 * for the node and cannot read its counter, and the head, whose ping it does not answer.
 *
 * The head acts only as a report arrives, so a step that is suspended as a whole is left alone. It
 * counts its own wait in ticks, so a launcher that was stopped starts afresh.
 */
#include "head/blame.h"
#include "head/state.h"
#include "util/clock.h"
#include "util/text.h"

#define TICK_MS 100
/* Agents report at least once a second. */
#define FORGET_MS 3000
#define CONFIRM_MS 500

static void close_case(struct seat *seat)
{
	LIST_REMOVE(seat, suspicion.open);
	seat->suspicion = (struct suspicion){ 0 };
}

static void ping(struct seat *seat)
{
	seat->suspicion.pinged = true;
	seat_send_u32(seat, SIDEBAND_PING, 0);
}

void inquest_on_tick(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;

	for (struct seat *seat = LIST_FIRST(&head->inquest.suspects), *next; seat; seat = next) {
		next = LIST_NEXT(seat, suspicion.open);
		seat->suspicion.unreported_ms += TICK_MS;
		if (seat->lost || seat->suspicion.unreported_ms > FORGET_MS)
			close_case(seat);
		else if (seat->suspicion.pinged)
			seat->suspicion.unanswered_ms += TICK_MS;
		else
			ping(seat);
	}
	if (!LIST_EMPTY(&head->inquest.suspects)) {
		timer_start(head->inquest.tick, TICK_MS);
		return;
	}
	head->inquest.warned = false;
	rulings_adjourn_if_idle(head);
}

void inquest_on_sign_of_life(struct seat *seat)
{
	seat->suspicion.pinged = seat->suspicion.confirmed = false;
	seat->suspicion.unanswered_ms = 0;
}

static void open_case(struct head *head, struct seat *seat)
{
	if (LIST_EMPTY(&head->inquest.suspects))
		timer_start(head->inquest.tick, TICK_MS);
	LIST_INSERT_HEAD(&head->inquest.suspects, seat, suspicion.open);
	seat->suspicion.is_open = true;
	ping(seat);
}

static void confirm(struct head *head, dconn_node witness, dconn_node node, uint32_t limit_ms)
{
	char *const *hosts = head->plan->layout->hosts;

	head->seats[node].suspicion.confirmed = true;
	rulings_convene(head);
	if (!head->inquest.warned)
		say("%s has gone silent while %s waits for it; still waiting. It counts as lost "
		    "after %u s (DCONN_LOST_AFTER).",
		    hosts[node], hosts[witness], limit_ms / 1000);
	head->inquest.warned = true;
}

static void declare_lost(struct head *head, dconn_node node, uint32_t limit_ms)
{
	struct ending ending = blame_silence(head->plan->layout, node, limit_ms / 1000);

	head->inquest.warned = false;
	rulings_on_loss(head, (struct loss){ .is_node = true, .id = node }, &ending);
}

/* A node whose agent is not yet ready is late, and one whose ranks have all ended is gone. */
static bool may_be_lost(const struct head *head, dconn_node node)
{
	const struct seat *seat = &head->seats[node];

	return (seat->ready_ms || seat->left) && !seat->lost && !judge_has_ended(head->judge, node);
}

void inquest_on_silence(struct head *head, dconn_node witness, dconn_node node, uint32_t silent_ms,
			uint32_t limit_ms)
{
	struct seat *seat = &head->seats[node];

	if (head->status || head->seats[witness].lost || !may_be_lost(head, node))
		return;
	if (!seat->suspicion.is_open)
		open_case(head, seat);
	seat->suspicion.unreported_ms = 0;
	if (seat->suspicion.unanswered_ms < CONFIRM_MS)
		return;
	if (!seat->suspicion.confirmed)
		confirm(head, witness, node, limit_ms);
	if (silent_ms >= limit_ms && clock_ms() - seat->ready_ms >= limit_ms &&
	    seat->suspicion.unanswered_ms >= limit_ms / 2)
		declare_lost(head, node, limit_ms);
}
