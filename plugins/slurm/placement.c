#include "placement.h"

#include "util/text.h"

bool placement_to_layout(const struct placement *placement, struct layout *layout,
			 struct dconn_error *error)
{
	slurm_hosts hosts;

	if (!layout_init(layout, placement->node_count, placement->rank_count, error))
		return false;
	if (!placement->node_list || !placement->counts || !placement->ranks)
		return error_set(error, "Slurm gave no layout");
	hosts = slurm_hostlist_create(placement->node_list);
	for (dconn_node node = 0; hosts && node < placement->node_count; node++) {
		layout->hosts[node] = slurm_hostlist_shift(hosts);
		for (uint16_t i = 0; placement->ranks[node] && i < placement->counts[node]; i++)
			if (placement->ranks[node][i] < placement->rank_count)
				layout->node_of[placement->ranks[node][i]] = node;
	}
	slurm_hostlist_destroy(hosts);
	return true;
}

struct step_name step_name_of(const slurm_step_id_t *id, uint32_t het_job_id)
{
	struct step_name name = { het_job_id && het_job_id != NO_VAL ? het_job_id : id->job_id, "",
				  "" };

	text_format(name.text, sizeof(name.text), "%u.%u", name.job, id->step_id);
	text_format(name.nspace, sizeof(name.nspace), NSPACE_PREFIX "%s", name.text);
	return name;
}
