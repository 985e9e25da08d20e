/* The task slots of an allocation, from the variables in which Slurm describes it. */
#ifndef DCONN_SLURM_SLOTS_H
#define DCONN_SLURM_SLOTS_H

#include <stdint.h>

/*
 * Sums a variable that has a count for each node, as in "4(x2),1", over all components of a
 * heterogeneous job. Each count is first divided by `per_slot`. 0 if it is unset or malformed.
 */
uint32_t slots_in_variable(const char *name, uint32_t per_slot);

#endif
