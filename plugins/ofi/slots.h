/* Buffers for one packet each, registered if the provider needs that. One thread at a time. */
#ifndef DCONN_OFI_SLOTS_H
#define DCONN_OFI_SLOTS_H

#include <sys/queue.h>

#include "packet.h"

struct slot {
	struct operation operation;
	SLIST_ENTRY(slot) entry;
	void *descriptor;
	/* For use by the code that took the slot. */
	void *owner;
	uint64_t number;
	uint8_t bytes[PACKET_MAX_SIZE];
};

SLIST_HEAD(slot_list, slot);

/* Starts as { 0 }, and grows to the most slots that were ever in use at once. */
struct slots {
	struct slot_list spare;
	SLIST_HEAD(, slab) slabs;
};

/* Returns 0 or a negative FI_ number. */
int slots_take(struct slots *slots, struct fabric *fabric, struct slot **slot);
void slots_return(struct slots *slots, struct slot *slot);
/* Also those that were not returned. After fabric_stop(). */
void slots_free(struct slots *slots);

#endif
