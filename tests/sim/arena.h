/* Memory that lasts for one run. The simulator ends if there is none. */
#ifndef DCONN_SIM_ARENA_H
#define DCONN_SIM_ARENA_H

#include <stddef.h>

/* Zeroed. */
void *arena_allocate(size_t count, size_t size);
void arena_clear(void);
/* For the result of any other allocation. */
void *or_fail(void *allocated);

#endif
