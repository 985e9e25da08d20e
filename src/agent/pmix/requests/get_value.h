/* Gets of what ranks have put. libpmix's thread; the reply may come later. */
#ifndef DCONN_AGENT_PMIX_REQUESTS_GET_VALUE_H
#define DCONN_AGENT_PMIX_REQUESTS_GET_VALUE_H

#include "agent/pmix/compat/connection.h"

/*
 * An empty key stands for all. False, with nothing sent, for one of PMIx's reserved keys that the
 * rank has not put: that is one of the job's attributes.
 */
bool get_value_of_rank(const struct caller *caller, uint32_t rank, const char *key,
		       struct info_array directives);
/* For PMIX_RANK_UNDEF. False, with nothing sent, if no rank's data on this node has the key. */
bool get_value_of_any(const struct caller *caller, const char *key);
/* Sends a rank's latest data, of this step or another. */
void get_value_refresh(const struct caller *caller, const char *nspace, uint32_t rank);
/*
 * Takes a get from another step only if it has a limit. libpmix has the node's gets of such a rank
 * share one fetch and its copy, but gives them all the limit of the first.
 */
bool get_value_of_other_step(const struct caller *caller, const char *nspace, uint32_t rank,
			     const char *key, struct info_array directives);

#endif
