/* Stacks that take turns on the one real thread. */
#ifndef DCONN_SIM_SYSTEM_FIBER_H
#define DCONN_SIM_SYSTEM_FIBER_H

#include <stdbool.h>

struct fiber;

/* `run` begins at the first resume, and never returns. */
struct fiber *fiber_create(void (*run)(void));
/* Returns when the fiber yields. */
void fiber_resume(struct fiber *fiber);
/* From the fiber itself. */
void fiber_yield(struct fiber *fiber);
/* From outside, wherever it stands. */
void fiber_destroy(struct fiber *fiber);
/* Whether the program was built with AddressSanitizer or ThreadSanitizer. */
bool fibers_are_sanitized(void);

#endif
