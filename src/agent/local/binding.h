/* The CPUs on which the tasks may run. Any thread, once they are found. */
#ifndef DCONN_AGENT_LOCAL_BINDING_H
#define DCONN_AGENT_LOCAL_BINDING_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

/* Main thread, after the check-ins. Also spreads the agent from the CPUs of one task to all's. */
void binding_find(void);
/* Of the task at `index` in job_local_ranks(). Empty if it has ended. */
hwloc_const_bitmap_t binding_of(uint32_t index);
/* By the launcher's count of CPUs, or by those on which the tasks may really run. */
bool binding_is_oversubscribed(void);

#endif
