/*
 * The shared store for clients of PMIx 2.2 to 4.2: one copy of the job's description and of the
 * ranks' data for the whole node, which a get reads with no message. Clients know it as gds/ds21.
 *
 * The agent writes it, and not libpmix's server, whose own has these faults. It hangs for good on a
 * client that dies in a get. It has one lock for each rank, and none for a second program. It takes
 * a record of over 1 KiB for each rank of the job. It serves one encoding. PMIx 5 no longer has it.
 *
 * One caller at a time, which is kvs.c.
 */
#ifndef DCONN_AGENT_STORE_DS21_H
#define DCONN_AGENT_STORE_DS21_H

#include "agent/data/kvs.h"

/* More than the job's description takes on disk. */
uint64_t ds21_estimate_size(void);
/*
 * For kvs_share(). Opening describes the job, and ends the step if that fails, since a client
 * cannot go back on its choice of store. Where a rank's entries do not fit, it has none, and
 * clients ask.
 */
extern const struct shared_store ds21_store;

#endif
