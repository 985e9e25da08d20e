#include "agent/core/other_steps.h"

const struct other_step *other_steps_add(struct agent *agent, struct reader *body)
{
	struct other_step *other =
		NEW(struct other_step, agent->other_steps, .step = read_u32(body));

	if (!step_info_read(&other->info, body->rest)) {
		layout_free(&other->info.layout);
		free(other);
		return NULL;
	}
	agent->other_steps = other;
	return other;
}

const struct other_step *other_steps_find(const struct agent *agent, const char *nspace)
{
	const struct other_step *other = agent->other_steps;

	while (other && strcmp(other->info.nspace, nspace) != 0)
		other = other->next;
	return other;
}

const struct layout *other_steps_layout(const struct agent *agent, const char *nspace,
					uint32_t *step)
{
	const struct other_step *other = other_steps_find(agent, nspace);

	*step = other ? other->step : agent->step;
	if (other)
		return &other->info.layout;
	return strcmp(nspace, agent->job.nspace) == 0 ? &agent->job.layout : NULL;
}
