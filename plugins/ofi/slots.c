#include "slots.h"

#define SLOTS_PER_SLAB 16

struct slab {
	SLIST_ENTRY(slab) entry;
	struct fid_mr *region;
	struct slot slots[SLOTS_PER_SLAB];
};

static int add_slab(struct slots *slots, struct fabric *fabric)
{
	struct slab *slab = malloc(sizeof(*slab));

	if (!slab)
		return -FI_ENOMEM;
	const int result = fabric_register(fabric, slab->slots, sizeof(slab->slots),
					   FI_SEND | FI_RECV, &slab->region);

	if (result) {
		free(slab);
		return result;
	}
	SLIST_INSERT_HEAD(&slots->slabs, slab, entry);
	for (unsigned i = 0; i < SLOTS_PER_SLAB; i++) {
		slab->slots[i].descriptor = fabric_descriptor(slab->region);
		slots_return(slots, &slab->slots[i]);
	}
	return 0;
}

int slots_take(struct slots *slots, struct fabric *fabric, struct slot **slot)
{
	const int result = SLIST_EMPTY(&slots->spare) ? add_slab(slots, fabric) : 0;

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
	while (!SLIST_EMPTY(&slots->slabs)) {
		struct slab *slab = SLIST_FIRST(&slots->slabs);

		SLIST_REMOVE_HEAD(&slots->slabs, entry);
		CLOSE_FID(slab->region);
		free(slab);
	}
}
