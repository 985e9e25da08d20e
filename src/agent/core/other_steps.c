#include "agent/core/other_steps.h"

struct other_steps {
	pthread_mutex_t lock;
	TAILQ_HEAD(, other_step) all; /* those that have ended are last, in that order */
	uint32_t ended_count;
};

void other_steps_init(struct agent *agent)
{
	agent->other_steps = NEW(struct other_steps, .lock = PTHREAD_MUTEX_INITIALIZER);
	TAILQ_INIT(&agent->other_steps->all);
}

void other_step_free(struct other_step *other)
{
	layout_free(&other->info.layout);
	free(other);
}

/* Locked. */
static struct other_step *find_listed(struct other_steps *steps, const char *nspace)
{
	struct other_step *other;

	TAILQ_FOREACH(other, &steps->all, listed)
		if (strcmp(other->info.nspace, nspace) == 0)
			break;
	return other;
}

/* A step of another family that was given up may answer again, under a new number. */
const struct other_step *other_steps_add(struct agent *agent, struct reader *body)
{
	struct other_step *new = NEW(struct other_step, .step = read_u32(body)), *old;
	struct other_steps *steps = agent->other_steps;

	if (!step_info_read(&new->info, body->rest)) {
		other_step_free(new);
		return NULL;
	}
	pthread_mutex_lock(&steps->lock);
	old = find_listed(steps, new->info.nspace);
	if (old) {
		TAILQ_REMOVE(&steps->all, old, listed);
		steps->ended_count -= old->has_ended;
		old->has_ended = false;
		old->step = new->step;
	}
	TAILQ_INSERT_HEAD(&steps->all, old ? old : new, listed);
	pthread_mutex_unlock(&steps->lock);
	if (!old)
		return new;
	other_step_free(new);
	return NULL;
}

void other_steps_on_ended(struct agent *agent, uint32_t step)
{
	struct other_steps *steps = agent->other_steps;
	struct other_step *other;

	pthread_mutex_lock(&steps->lock);
	TAILQ_FOREACH(other, &steps->all, listed)
		if (other->step == step && !other->has_ended)
			break;
	if (other) {
		other->has_ended = true;
		steps->ended_count++;
		TAILQ_REMOVE(&steps->all, other, listed);
		TAILQ_INSERT_TAIL(&steps->all, other, listed);
	}
	pthread_mutex_unlock(&steps->lock);
}

void other_steps_set_connected(struct agent *agent, const char *nspace, bool is_connected)
{
	struct other_step *other;

	pthread_mutex_lock(&agent->other_steps->lock);
	other = find_listed(agent->other_steps, nspace);
	if (other)
		other->is_connected = is_connected;
	pthread_mutex_unlock(&agent->other_steps->lock);
}

const struct other_step *other_steps_find_connected(const struct agent *agent, uint32_t step)
{
	const struct other_step *other;

	pthread_mutex_lock(&agent->other_steps->lock);
	TAILQ_FOREACH(other, &agent->other_steps->all, listed)
		if (other->step == step && other->is_connected && !other->has_ended)
			break;
	pthread_mutex_unlock(&agent->other_steps->lock);
	return other;
}

struct other_step *other_steps_take_old(struct agent *agent)
{
	struct other_steps *steps = agent->other_steps;
	struct other_step *other;

	pthread_mutex_lock(&steps->lock);
	TAILQ_FOREACH(other, &steps->all, listed)
		if (other->has_ended)
			break;
	if (other && steps->ended_count > ENDED_STEPS_KEPT && !other->holds) {
		TAILQ_REMOVE(&steps->all, other, listed);
		steps->ended_count--;
	} else {
		other = NULL;
	}
	pthread_mutex_unlock(&steps->lock);
	return other;
}

static struct other_step *find(struct other_steps *steps, const char *nspace, bool holds)
{
	struct other_step *other;

	pthread_mutex_lock(&steps->lock);
	other = find_listed(steps, nspace);
	if (other && holds)
		other->holds++;
	pthread_mutex_unlock(&steps->lock);
	return other;
}

const struct other_step *other_steps_find(const struct agent *agent, const char *nspace)
{
	return find(agent->other_steps, nspace, false);
}

struct other_step *other_steps_hold(const struct agent *agent, const char *nspace)
{
	return find(agent->other_steps, nspace, true);
}

void other_step_release(struct other_step *other)
{
	if (other)
		other->holds--;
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
