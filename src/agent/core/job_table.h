/* The other steps of the family, as the root's head has made them known. Kept to the agent's end.
 */
#ifndef DCONN_AGENT_CORE_JOB_TABLE_H
#define DCONN_AGENT_CORE_JOB_TABLE_H

#include <sys/queue.h>

#include "agent/services.h"
#include "job/step_info.h"

/* Fixed once it can be found. */
struct kin {
	SLIST_ENTRY(kin) known;
	uint32_t step;
	struct step_info info;
};

/* POST_KIN. */
agent_service_fn kin_on_introduction;
/* NULL for our own namespace, and for one that is not of the family. Any thread. */
const struct kin *kin_find(const char *nspace);

#endif
