/*
 * The other steps that the root's head has announced: the family's, and those of other families
 * that this node's ranks have met. Of those that have ended,
 * the latest are kept, since a parent may ask about a child that was quick.
 *
 * Any thread. What is found lasts until the main thread, or libpmix's, returns to its loop.
 */
#ifndef DCONN_AGENT_CORE_OTHER_STEPS_H
#define DCONN_AGENT_CORE_OTHER_STEPS_H

#include <sys/queue.h>

#include "agent/core/agent.h"
#include "job/step_info.h"

#define ENDED_STEPS_KEPT 16

struct other_step {
	_Atomic uint32_t step;
	struct step_info info;

	/* The module's own. */
	TAILQ_ENTRY(other_step) listed;
	_Atomic bool has_ended;
	bool is_connected;
	_Atomic uint32_t holds;
};

void other_steps_init(struct agent *agent);
/* Takes the body of a TOPIC_NEW_STEP. NULL if that is malformed, or if the step was known. */
const struct other_step *other_steps_add(struct agent *agent, struct reader *body);
void other_steps_on_ended(struct agent *agent, uint32_t step);
/* Whether ranks of this node are connected to that step. Ignores a namespace that is unknown. */
void other_steps_set_connected(struct agent *agent, const char *nspace, bool is_connected);
/* NULL unless that step runs, and ranks of this node are connected to it. */
const struct other_step *other_steps_find_connected(const struct agent *agent, uint32_t step);
/* One that has ended and is no longer kept, or NULL. The caller frees it once no thread has it. */
struct other_step *other_steps_take_old(struct agent *agent);
void other_step_free(struct other_step *other);

/* NULL for our own namespace, and for one that was not announced. */
const struct other_step *other_steps_find(const struct agent *agent, const char *nspace);
/* The same, but the step is kept until it is released. That accepts NULL. */
struct other_step *other_steps_hold(const struct agent *agent, const char *nspace);
void other_step_release(struct other_step *other);
/* Of any known step, our own too, with its number. Else NULL. */
const struct layout *other_steps_layout(const struct agent *agent, const char *nspace,
					uint32_t *step);

#endif
