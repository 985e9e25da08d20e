#include "network/sideband.h"

#include <string.h>

#include "arena.h"
#include "network/cut.h"
#include "network/describe.h"
#include "record.h"

struct letter {
	struct task arrival;
	const struct node *from;
	struct node *to;
	size_t size;
	uint8_t bytes[];
};

static void deliver(struct task *arrival)
{
	struct letter *letter = CONTAINER_OF(arrival, struct letter, arrival);

	if (node_is_alive(letter->to)) {
		TRACE("n%u <- n%u sideband: %s", letter->to->id, letter->from->id,
		      describe_notice(letter->bytes, letter->size).text);
		running_node = letter->to;
		CHECK_OK(dconn_sideband_input(letter->to->dc, letter->bytes, letter->size));
	}
	free(letter);
}

void sideband_send(struct node *from, struct node *to, const uint8_t *data, size_t size)
{
	sim_time *due = &from->sideband_due[to->id], arrival;
	struct letter *letter;

	if (!node_is_alive(from))
		return;
	record_bytes(data, size);
	arrival = trip_arrival((struct trip){ MEDIUM_SIDEBAND, from, to, size });
	if (arrival > *due)
		*due = arrival;
	letter = or_fail(malloc(sizeof(*letter) + size));
	*letter = (struct letter){ { .run = deliver }, from, to, size };
	memcpy(letter->bytes, data, size);
	agenda_add(&letter->arrival, *due);
}
