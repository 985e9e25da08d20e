/* Converts Slurm's tables of which task runs on which node to a layout. */
#ifndef DCONN_SLURM_PLACEMENT_H
#define DCONN_SLURM_PLACEMENT_H

#include "compat/releases.h"
#include "job/layout.h"

#define NSPACE_PREFIX "slurm.pmix."

/* For a heterogeneous step, all of its components together. */
struct placement {
	const char *node_list;
	uint32_t node_count, rank_count;
	const uint16_t *counts; /* by node */
	uint32_t *const *ranks; /* by node */
};

struct step_name {
	uint32_t job; /* the leader's, in a heterogeneous job */
	char text[sizeof("4294967295.4294967295")];
	char nspace[sizeof(NSPACE_PREFIX "4294967295.4294967295")];
};

/* Leaves the applications, and layout_finish(), to the caller. */
bool placement_to_layout(const struct placement *placement, struct layout *layout,
			 struct dconn_error *error);
struct step_name step_name_of(const slurm_step_id_t *id, uint32_t het_job_id);

#endif
