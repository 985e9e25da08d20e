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

#include "agent/codec/message.h"

/* More than the job's description takes on disk. */
uint64_t ds21_estimate_size(void);
/*
 * Describes the job to clients of this encoding. False if that was done before. Ends the step if it
 * fails, since a client cannot go back on its choice of store.
 */
bool ds21_open(enum encoding encoding);
/*
 * Replaces the rank's entries. False if they are too large, or the disk is full: the store then has
 * none of them, and clients ask.
 */
bool ds21_publish(uint32_t rank, struct bytes entries);
/* Before some calls of ds21_publish(), so that they can use the space of what others replaced. */
void ds21_reclaim(void);

#endif
