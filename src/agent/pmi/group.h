/*
 * Who takes part in a barrier. PMI 1.2 gives it as MEMBERS or MEMBERS:TAG, where MEMBERS is WORLD,
 * NODE, or ranks with commas between. Pure: no I/O and no state.
 */
#ifndef DCONN_AGENT_PMI_GROUP_H
#define DCONN_AGENT_PMI_GROUP_H

#include "job/layout.h"
#include "job/rank_set.h"

#define PMI_MAX_TAG 32

struct pmi_group {
	struct rank_set ranks;
	char tag[PMI_MAX_TAG + 1]; /* barriers of the same ranks meet only if this is equal too */
};

/* The tag within `text`, or the default. */
const char *pmi_group_tag(const char *text);
/* As `rank` means it, which must be a member. On success the caller frees `group->ranks`. */
bool pmi_group_read(struct pmi_group *group, const char *text, const struct layout *layout,
		    uint32_t rank, struct dconn_error *error);

#endif
