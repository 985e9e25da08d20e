#include "network/packet.h"

#include "arena.h"
#include "util/macros.h"

struct flight {
	struct task arrival;
	struct chore receipt;
	struct packet packet;
};

static void receive(struct chore *receipt)
{
	struct flight *flight = CONTAINER_OF(receipt, struct flight, receipt);

	flight->packet.arrive(&flight->packet);
	dconn_blob_release(flight->packet.payload);
	free(flight);
}

static void land(struct task *arrival)
{
	struct flight *flight = CONTAINER_OF(arrival, struct flight, arrival);
	const struct node *to = flight->packet.to;

	if (node_is_alive(to) && !flight->packet.is_for_device)
		loop_post(to->loop, &flight->receipt);
	else
		receive(&flight->receipt);
}

void packet_send(const struct packet *packet, sim_time arrival)
{
	struct flight *flight;

	if (arrival == NEVER)
		return;
	flight = or_fail(malloc(sizeof(*flight)));
	*flight = (struct flight){ { .run = land }, { .run = receive }, *packet };
	dconn_blob_hold(packet->payload);
	agenda_add(&flight->arrival, arrival);
}
