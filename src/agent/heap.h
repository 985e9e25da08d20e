/* The agent's malloc. In a large fence a fresh page costs more than the copy into it. */
#ifndef DCONN_AGENT_HEAP_H
#define DCONN_AGENT_HEAP_H

#include <stddef.h>

/* Before any thread starts. */
void heap_set_up(void);
/* The calling thread will soon allocate about this much, in small pieces. */
void heap_expect(size_t size);

#endif
