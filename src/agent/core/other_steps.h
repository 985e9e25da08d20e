/* The other steps of the family, as the root's head has announced them. Any thread. */
#ifndef DCONN_AGENT_CORE_OTHER_STEPS_H
#define DCONN_AGENT_CORE_OTHER_STEPS_H

#include "agent/core/agent.h"
#include "job/step_info.h"

/* Fixed, and kept to the agent's end. */
struct other_step {
	const struct other_step *next;
	uint32_t step;
	struct step_info info;
};

/* Main thread. Takes the body of a TOPIC_NEW_STEP. NULL if that is malformed. */
const struct other_step *other_steps_add(struct agent *agent, struct reader *body);
/* NULL for our own namespace, and for one that is not of the family. */
const struct other_step *other_steps_find(const struct agent *agent, const char *nspace);
/* Of any step of the family, our own too, with its number. Else NULL. */
const struct layout *other_steps_layout(const struct agent *agent, const char *nspace,
					uint32_t *step);

#endif
