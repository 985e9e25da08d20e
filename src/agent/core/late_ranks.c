#include "agent/core/late_ranks.h"

#include "agent/core/ranks.h"
#include "agent/core/report.h"
#include "util/clock.h"

struct late_ranks {
	pthread_mutex_t lock;
	struct rank_set needed; /* by the oldest call that they hold up; empty if there is none */
	struct event *timer;
};

/* The caller frees them. With `among`, only those in it. */
static struct rank_set find_unstarted(const struct agent *agent, const struct rank_set *among)
{
	const struct rank_list local = job_local_ranks(&agent->job);
	uint32_t *ranks = must(calloc(local.count, sizeof(*ranks))), count = 0;
	struct rank_set set;

	for (uint32_t i = 0; i < local.count; i++)
		if (ranks_state(agent, local.ranks[i]).phase == RANK_NEW &&
		    (!among || rank_set_has(among, local.ranks[i])))
			ranks[count++] = local.ranks[i];
	set = rank_set_of(ranks, count);
	free(ranks);
	return set;
}

static bool have_all_started(const struct agent *agent)
{
	return ranks_progress(agent).started == job_local_ranks(&agent->job).count;
}

static bool is_held_up(const struct agent *agent, const struct rank_set *needed)
{
	struct rank_set late = find_unstarted(agent, needed);
	const bool is = late.run_count > 0;

	rank_set_free(&late);
	return is;
}

bool late_ranks_report(struct agent *agent)
{
	struct fact fact = { .kind = FACT_UNSTARTED };

	if (have_all_started(agent))
		return false;
	fact.ranks = find_unstarted(agent, NULL);
	report_fact(agent, &fact);
	rank_set_free(&fact.ranks);
	return true;
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
	struct agent *agent = argument;
	struct late_ranks *late = agent->late_ranks;

	pthread_mutex_lock(&late->lock);
	if (is_held_up(agent, &late->needed))
		report_fact(agent, &(struct fact){ FACT_HELD_UP, .ranks = late->needed });
	pthread_mutex_unlock(&late->lock);
}

void late_ranks_init(struct agent *agent)
{
	agent->late_ranks = NEW(struct late_ranks, PTHREAD_MUTEX_INITIALIZER,
				.timer = must(evtimer_new(agent->events, on_timer, agent)));
}

void late_ranks_on_call(struct agent *agent, const struct rank_set *needed)
{
	struct late_ranks *late = agent->late_ranks;

	if (have_all_started(agent))
		return;
	pthread_mutex_lock(&late->lock);
	if (!late->needed.run_count && is_held_up(agent, needed)) {
		late->needed = rank_set_copy(needed);
		timer_start(late->timer, LIMIT_SLOW_START_MS);
	}
	pthread_mutex_unlock(&late->lock);
}

/* The timer's callback takes the lock, so it must not be waited for here. */
void late_ranks_on_call_over(struct agent *agent, const struct rank_set *needed)
{
	struct late_ranks *late = agent->late_ranks;

	pthread_mutex_lock(&late->lock);
	if (late->needed.run_count && rank_set_equals(&late->needed, needed)) {
		rank_set_free(&late->needed);
		event_del_noblock(late->timer);
	}
	pthread_mutex_unlock(&late->lock);
}
