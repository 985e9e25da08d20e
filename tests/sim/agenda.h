/* Simulated time, and what is due. Time moves only from one task to the next. */
#ifndef DCONN_SIM_AGENDA_H
#define DCONN_SIM_AGENDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nanoseconds: a duration, or a moment since the start of the run. */
typedef uint64_t sim_time;

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX

/* Part of its owner, who sets `run`. */
struct task {
	void (*run)(struct task *task);
	size_t place; /* in the agenda; 0 if it is not there */
};

sim_time now(void);
/* Moves a task that is there already. Tasks of one moment run in the order of these calls. */
void agenda_add(struct task *task, sim_time due);
/* Accepts one that is not there. */
void agenda_remove(struct task *task);
/* Runs what is due up to `limit`. Returns whether nothing is left. */
bool agenda_run(sim_time limit);
/* Sets the time back to 0. The agenda is empty. */
void agenda_reset(void);

#endif
