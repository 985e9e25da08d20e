/* Each node's place at the head, and the passing of messages between them. */
#include <stdlib.h>

#include "head/state.h"
#include "util/clock.h"

dconn_node seat_node(const struct head *head, const struct seat *seat)
{
	return (dconn_node)(seat - head->seats);
}

bool seat_is_taken(const struct seat *seat)
{
	return seat->has_joined && !seat->left;
}

static bool keep(struct seat *seat, enum sideband_type type, struct bytes body)
{
	struct parcel *parcel = malloc(sizeof(*parcel) + body.size);

	if (!parcel)
		return false;
	*parcel = (struct parcel){ .type = type, .size = body.size };
	memcpy(parcel->bytes, body.data, body.size);
	STAILQ_INSERT_TAIL(&seat->parcels, parcel, in_order);
	return true;
}

/* Now, or when the agent next calls. False if out of memory. */
static bool post(struct seat *seat, enum sideband_type type, struct bytes body)
{
	if (seat->agent && !seat->berth.is_leaving) {
		channel_send(&seat->agent->channel, type, body);
		parking_on_use(seat);
		return true;
	}
	if (seat->has_joined && !seat->agent)
		parking_ring(seat);
	return body.data && keep(seat, type, body);
}

void seat_send(struct seat *seat, enum sideband_type type, struct bytes body)
{
	if (seat_is_taken(seat) && !post(seat, type, body))
		head_end_for_memory(seat->head);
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

bool seat_route(struct head *head, dconn_node from, struct seat *to, struct bytes bytes)
{
	struct writer body = { 0 };
	bool posted;

	if (to->left)
		return bounce(head, from, seat_node(head, to));
	write_u32(&body, from);
	write_raw(&body, bytes.data, bytes.size);
	posted = post(to, SIDEBAND_ROUTE, writer_bytes(&body));
	writer_free(&body);
	return posted;
}

bool seat_deliver(struct seat *seat, struct bytes letter)
{
	return !seat->left && !seat->lost && letter.data && post(seat, SIDEBAND_POST, letter);
}

/* Once the agent has called or left, each parcel is passed on or bounced. Else it is dropped. */
static void empty_letterbox(struct head *head, struct seat *seat)
{
	struct parcel *parcel = STAILQ_FIRST(&seat->parcels), *next;

	STAILQ_INIT(&seat->parcels);
	for (; parcel; parcel = next) {
		next = STAILQ_NEXT(parcel, in_order);
		if (head && !seat->left)
			post(seat, parcel->type, (struct bytes){ parcel->bytes, parcel->size });
		else if (head && parcel->type == SIDEBAND_ROUTE)
			bounce(head, load_u32(parcel->bytes), seat_node(head, seat));
		free(parcel);
	}
}

static void brief_newcomer(struct head *head, struct seat *seat)
{
	seat->has_joined = true;
	if (head->status)
		seat_send_u32(seat, SIDEBAND_KILL, 0);
	rulings_tell_history(head, seat);
}

void seat_take(struct head *head, struct seat *seat, struct caller *agent, struct reader *bell)
{
	struct writer welcome = { 0 };

	listener_admit(&agent->pending);
	agent->channel.most_body = MAX_SIDEBAND_BODY;
	agent->seat = seat;
	seat->agent = agent;
	if (!seat->has_joined)
		seat->seated_us = clock_read_us(CLOCK_REALTIME);
	parking_on_seated(seat, bell);
	secret_wrap(head->secret, &seat->key, &welcome);
	channel_send_written(&agent->channel, SIDEBAND_WELCOME, &welcome);
	if (!seat->has_joined)
		brief_newcomer(head, seat);
	empty_letterbox(head, seat);
}

static void unseat(struct seat *seat)
{
	if (seat->agent)
		parking_on_unseated(seat);
	seat->agent = NULL;
}

/* Its monitor's last word may have come first. */
void seat_park(struct head *head, struct seat *seat)
{
	unseat(seat);
	if (judge_has_ended(head->judge, seat_node(head, seat)))
		seat_leave(head, seat);
	else if (!STAILQ_EMPTY(&seat->parcels))
		parking_ring(seat);
}

void seat_leave(struct head *head, struct seat *seat)
{
	unseat(seat);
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
