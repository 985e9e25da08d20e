/* A binary heap, counted from 1. */
#include "agenda.h"

#include <stdlib.h>

#include "arena.h"
#include "record.h"

struct entry {
	sim_time due;
	uint64_t order;
	struct task *task;
};

static struct entry *heap;
static size_t count, capacity;
static uint64_t additions;
static sim_time present;

sim_time now(void)
{
	return present;
}

static bool precedes(const struct entry *a, const struct entry *b)
{
	return a->due != b->due ? a->due < b->due : a->order < b->order;
}

static void put(size_t place, struct entry entry)
{
	heap[place] = entry;
	entry.task->place = place;
}

/* Moves the hole at `place` to where `entry` belongs, and fills it. */
static void settle(size_t place, struct entry entry)
{
	for (; place > 1 && precedes(&entry, &heap[place / 2]); place /= 2)
		put(place, heap[place / 2]);
	for (size_t child; (child = 2 * place) <= count; place = child) {
		child += child < count && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &entry))
			break;
		put(place, heap[child]);
	}
	put(place, entry);
}

void agenda_add(struct task *task, sim_time due)
{
	if (count + 1 >= capacity) {
		capacity = 2 * capacity + 64;
		heap = or_fail(reallocarray(heap, capacity, sizeof(*heap)));
	}
	settle(task->place ? task->place : ++count,
	       (struct entry){ due > present ? due : present, additions++, task });
}

void agenda_remove(struct task *task)
{
	const size_t place = task->place;

	task->place = 0;
	if (place && place != count--)
		settle(place, heap[count + 1]);
}

bool agenda_run(sim_time limit)
{
	while (count && heap[1].due <= limit) {
		struct task *task = heap[1].task;

		present = heap[1].due;
		record_number(present);
		agenda_remove(task);
		task->run(task);
	}
	return count == 0;
}

void agenda_reset(void)
{
	present = 0;
}
