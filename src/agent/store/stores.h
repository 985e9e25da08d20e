/*
 * Which store a client reads the job from. It picks one of those that its variables offer, before
 * it connects, and names it in its greeting:
 *
 *   store    releases     the job's description      other ranks' data
 *   ds21     2.2 to 4.2   one copy for the node      one copy for the node
 *   shmem2   5.0.2 on     one copy for the node      asked for, and kept by each rank
 *   hash     all          a copy in each rank        asked for, and kept by each rank
 *
 * The job's PMIX_MCA_gds can only take stores out of the offer.
 */
#ifndef DCONN_AGENT_STORE_STORES_H
#define DCONN_AGENT_STORE_STORES_H

#include <stdbool.h>

#define STORES_VARIABLE "PMIX_MCA_gds"

/* Main thread. Before libpmix starts, and before the tasks run. */
void stores_configure_libpmix(void);
void stores_prepare(void);

/* From then on, these three: any thread. The value for PMIX_GDS_MODULE, given libpmix's. */
const char *stores_offer(const char *libpmix_has);
/* The value for STORES_VARIABLE. */
const char *stores_to_load(void);
bool stores_offer_ds21(void);

#endif
