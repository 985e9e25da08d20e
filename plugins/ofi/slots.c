#include "slots.h"

#define SLOTS_PER_SHELF 16

struct shelf {
	SLIST_ENTRY(shelf) entry;
	struct fid_mr *region;
	struct slot slots[SLOTS_PER_SHELF];
};

static int add_shelf(struct slots *slots, struct fabric *fabric)
{
	struct shelf *shelf = malloc(sizeof(*shelf));

	if (!shelf)
		return -FI_ENOMEM;
	const int result = fabric_register(fabric, shelf->slots, sizeof(shelf->slots),
					   FI_SEND | FI_RECV, &shelf->region);

	if (result) {
		free(shelf);
		return result;
	}
	SLIST_INSERT_HEAD(&slots->shelves, shelf, entry);
	for (unsigned i = 0; i < SLOTS_PER_SHELF; i++) {
		shelf->slots[i].descriptor = fabric_descriptor(shelf->region);
		slots_return(slots, &shelf->slots[i]);
	}
	return 0;
}

int slots_take(struct slots *slots, struct fabric *fabric, struct slot **slot)
{
	const int result = SLIST_EMPTY(&slots->spare) ? add_shelf(slots, fabric) : 0;

	if (result)
		return result;
	*slot = SLIST_FIRST(&slots->spare);
	SLIST_REMOVE_HEAD(&slots->spare, entry);
	return 0;
}

void slots_return(struct slots *slots, struct slot *slot)
{
	SLIST_INSERT_HEAD(&slots->spare, slot, entry);
}

void slots_free(struct slots *slots)
{
	while (!SLIST_EMPTY(&slots->shelves)) {
		struct shelf *shelf = SLIST_FIRST(&slots->shelves);

		SLIST_REMOVE_HEAD(&slots->shelves, entry);
		CLOSE_FID(shelf->region);
		free(shelf);
	}
}
