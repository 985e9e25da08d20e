/* Finds the ranks that a user should look at first. A pure function of a whole step's status. */
#ifndef DCONN_STATUS_CULPRITS_H
#define DCONN_STATUS_CULPRITS_H

#include "status/status.h"

struct culprits {
	struct rank_set ranks; /* the caller frees it; empty if no rank stands out */
	char summary[400];     /* one sentence, in either case */
};

struct culprits culprits_find(const struct status *status, const struct layout *layout);
/* The ranks that a group's calls need, and that are not in it. The caller frees them. */
struct rank_set culprits_missed_by(const struct status_group *group);

#endif
