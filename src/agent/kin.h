/* The other steps of the family, as the root's head has made them known. Kept to the agent's end.
 */
#ifndef DCONN_AGENT_KIN_H
#define DCONN_AGENT_KIN_H

#include <sys/queue.h>

#include "agent/services.h"
#include "step/card.h"

/* Fixed once it can be found. */
struct kin {
	SLIST_ENTRY(kin) known;
	uint32_t step;
	struct card card;
};

/* POST_KIN. */
agent_service_fn kin_on_introduction;
/* NULL for our own namespace, and for one that is not of the family. Any thread. */
const struct kin *kin_find(const char *nspace);

#endif
