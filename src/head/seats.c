/* Each node's place at the head, and the passing of messages between them. */
#include <stdlib.h>

#include "head/state.h"

dconn_node seat_node(const struct head *head, const struct seat *seat)
{
	return (dconn_node)(seat - head->seats);
}

void seat_send(struct seat *seat, enum sideband_type type, struct bytes body)
{
	if (seat->agent)
		channel_send(&seat->agent->channel, type, body);
}

void seat_send_u32(struct seat *seat, enum sideband_type type, uint32_t value)
{
	uint8_t body[sizeof(value)];

	store_u32(body, value);
	seat_send(seat, type, (struct bytes){ body, sizeof(body) });
}

/* The judge hears of it too: if that node's ranks are alive, it is cut off. */
static bool bounce(struct head *head, dconn_node from, dconn_node to)
{
	seat_send_u32(&head->seats[from], SIDEBAND_NODE_GONE, to);
	head_review_soon(head);
	return judge_on_unreachable(head->judge, from, to,
				    "it has lost its connection to the launcher");
}

static bool keep(struct seat *seat, enum sideband_type type, dconn_node from, struct bytes bytes)
{
	struct parcel *parcel = malloc(sizeof(*parcel) + bytes.size);

	if (!parcel)
		return false;
	*parcel = (struct parcel){ .type = type, .from = from, .size = bytes.size };
	memcpy(parcel->bytes, bytes.data, bytes.size);
	STAILQ_INSERT_TAIL(&seat->parcels, parcel, in_order);
	return true;
}

bool seat_route(struct head *head, dconn_node from, struct seat *to, struct bytes bytes)
{
	if (to->left)
		return bounce(head, from, seat_node(head, to));
	if (to->agent) {
		struct writer body = { 0 };

		write_u32(&body, from);
		write_raw(&body, bytes.data, bytes.size);
		channel_send_written(&to->agent->channel, SIDEBAND_ROUTE, &body);
		return true;
	}
	return keep(to, SIDEBAND_ROUTE, from, bytes);
}

bool seat_deliver(struct seat *seat, struct bytes letter)
{
	if (seat->left || seat->lost || !letter.data)
		return false;
	seat_send(seat, SIDEBAND_POST, letter);
	return seat->agent || keep(seat, SIDEBAND_POST, 0, letter);
}

/* Once the agent has joined or left, each parcel is passed on or bounced. Else it is dropped. */
static void empty_letterbox(struct head *head, struct seat *seat)
{
	struct parcel *parcel = STAILQ_FIRST(&seat->parcels), *next;

	STAILQ_INIT(&seat->parcels);
	for (; parcel; parcel = next) {
		const struct bytes bytes = { parcel->bytes, parcel->size };

		next = STAILQ_NEXT(parcel, in_order);
		if (head && parcel->type == SIDEBAND_ROUTE)
			seat_route(head, parcel->from, seat, bytes);
		else if (head)
			seat_deliver(seat, bytes);
		free(parcel);
	}
}

void seat_take(struct head *head, struct seat *seat, struct caller *agent)
{
	struct writer welcome = { 0 };

	seat->agent = agent;
	agent->seat = seat;
	secret_wrap(head->secret, &seat->key, &welcome);
	channel_send_written(&agent->channel, SIDEBAND_WELCOME, &welcome);
	if (head->status)
		seat_send_u32(seat, SIDEBAND_KILL, 0);
	rulings_tell_history(head, seat);
	empty_letterbox(head, seat);
}

void seat_leave(struct head *head, struct seat *seat)
{
	seat->agent = NULL;
	seat->left = true;
	empty_letterbox(head, seat);
	family_on_node_gone(head, seat_node(head, seat));
	judge_on_left(head->judge, seat_node(head, seat));
	head_review_soon(head);
}

void seat_clear(struct seat *seat)
{
	if (seat->agent)
		caller_free(seat->agent);
	empty_letterbox(NULL, seat);
}
