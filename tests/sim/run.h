#ifndef DCONN_SIM_RUN_H
#define DCONN_SIM_RUN_H

#include <stdint.h>

/* Returns the hash of all that happened. A check that fails ends the process. */
uint64_t run_seed(uint64_t seed);
/* Closes the nodes, and frees all that a run has made. */
void run_clear_away(void);

#endif
