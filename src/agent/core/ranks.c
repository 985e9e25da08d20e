#include "agent/core/ranks.h"

#include "agent/core/report.h"
#include "util/text.h"

struct ranks {
	pthread_mutex_t lock;
	struct rank_list local;
	bool outlives_programs; /* a step's only rank: its loss concerns nobody, and it may return
				 */
	struct rank_state *all; /* as in `local` */
	struct progress progress;
	_Atomic uint32_t gone_count;
};

void ranks_init(struct agent *agent)
{
	const struct rank_list local = job_local_ranks(&agent->job);

	agent->ranks =
		NEW(struct ranks, PTHREAD_MUTEX_INITIALIZER, local, job_has_one_task(&agent->job),
		    .all = must(calloc(local.count, sizeof(struct rank_state))));
}

/* Locks, unless the rank is not local. */
static struct rank_state *lock_rank(struct ranks *ranks, uint32_t number)
{
	const uint32_t index = rank_list_find(ranks->local, number);

	if (index == ranks->local.count)
		return NULL;
	pthread_mutex_lock(&ranks->lock);
	return &ranks->all[index];
}

struct rank_state ranks_state(const struct agent *agent, uint32_t number)
{
	const struct rank_state *rank = lock_rank(agent->ranks, number);
	const struct rank_state copy = rank ? *rank : (struct rank_state){ 0 };

	if (rank)
		pthread_mutex_unlock(&agent->ranks->lock);
	return copy;
}

static bool is_gone(const struct ranks *ranks, const struct rank_state *rank)
{
	return rank->has_ended || (rank->phase == RANK_LOST && !ranks->outlives_programs);
}

/* Adds the rank to the counts, or with -1 takes it out. */
static void count(struct progress *progress, const struct rank_state *rank, int sign)
{
	progress->started += (uint32_t)(sign * (rank->phase != RANK_NEW));
	progress->active += (uint32_t)(sign * (rank->phase == RANK_ACTIVE && !rank->has_ended));
	progress->finalized += (uint32_t)(sign * (rank->phase == RANK_FINALIZED));
}

/* Locked. The head hears only of the turning points, so its work does not grow with the ranks. */
static void change(struct agent *agent, struct rank_state *rank, enum rank_phase phase,
		   bool has_ended)
{
	struct ranks *ranks = agent->ranks;
	const struct progress before = ranks->progress;
	const bool was_gone = is_gone(ranks, rank);
	bool all_started;

	if (phase != rank->phase && (phase != RANK_LOST || !ranks->outlives_programs))
		agent->host->tell_monitor(
			agent,
			&(struct note){ NOTE_PHASE, .exit = { ranks->local.ranks[rank - ranks->all],
							      .phase = phase } });
	count(&ranks->progress, rank, -1);
	rank->phase = phase;
	rank->has_ended = has_ended;
	count(&ranks->progress, rank, 1);
	ranks->progress.is_listening &= ranks->progress.active > 0;
	ranks->gone_count += (uint32_t)(is_gone(ranks, rank) - was_gone);
	all_started = before.started < ranks->local.count &&
		      ranks->progress.started == ranks->local.count;
	if (all_started)
		report_mark(agent, MOMENT_INITIALIZED, 0);
	if (all_started || !before.active != !ranks->progress.active)
		report_fact(agent, &(struct fact){ FACT_PROGRESS, .progress = ranks->progress });
}

/* A rank that was lost counts as gone, so fences would not wait for it. */
static void refuse_return(struct agent *agent, uint32_t number, enum protocol protocol)
{
	const char *name = protocol_name(protocol);
	const struct ending ending = ending_of("Run each attempt as a step of its own.",
					       "rank %u on %s called %s_Init again, after a "
					       "program that ended without %s_Finalize",
					       number, job_host(&agent->job), name, name);

	agent_fault(agent, &ending);
}

void ranks_on_init(struct agent *agent, uint32_t number, enum protocol protocol)
{
	struct rank_state *rank = lock_rank(agent->ranks, number);

	if (!rank)
		return;
	if (!agent->ranks->progress.started)
		report_release_warning(agent);
	if (rank->phase == RANK_LOST && !agent->ranks->outlives_programs)
		refuse_return(agent, number, protocol);
	agent->ranks->progress.protocol = rank->protocol = protocol;
	rank->connections++;
	change(agent, rank, RANK_ACTIVE, rank->has_ended);
	pthread_mutex_unlock(&agent->ranks->lock);
}

bool ranks_on_disconnect(struct agent *agent, uint32_t number, enum rank_phase phase)
{
	struct rank_state *rank = lock_rank(agent->ranks, number);
	bool none_active;

	if (!rank)
		return false;
	if (rank->connections && --rank->connections == 0)
		change(agent, rank, phase, rank->has_ended);
	none_active = !agent->ranks->progress.active;
	pthread_mutex_unlock(&agent->ranks->lock);
	return none_active;
}

void ranks_on_task_ended(struct agent *agent, uint32_t number)
{
	struct rank_state *rank = lock_rank(agent->ranks, number);

	if (!rank)
		return;
	change(agent, rank, rank->phase, true);
	pthread_mutex_unlock(&agent->ranks->lock);
}

void ranks_on_listening(struct agent *agent)
{
	struct progress *progress = &agent->ranks->progress;

	pthread_mutex_lock(&agent->ranks->lock);
	if (progress->active && !progress->is_listening) {
		progress->is_listening = true;
		report_fact(agent, &(struct fact){ FACT_PROGRESS, .progress = *progress });
	}
	pthread_mutex_unlock(&agent->ranks->lock);
}

void ranks_on_abort(struct agent *agent, uint32_t number, int status, const char *message)
{
	const struct ending ending =
		ending_of_abort(number, job_host(&agent->job), status, message);

	agent_fault(agent, &ending);
}

struct progress ranks_progress(const struct agent *agent)
{
	struct progress progress;

	pthread_mutex_lock(&agent->ranks->lock);
	progress = agent->ranks->progress;
	pthread_mutex_unlock(&agent->ranks->lock);
	return progress;
}

bool ranks_any_gone(const struct agent *agent, const struct rank_set *set)
{
	struct ranks *ranks = agent->ranks;
	bool any = false;

	pthread_mutex_lock(&ranks->lock);
	for (uint32_t i = 0; ranks->gone_count && i < ranks->local.count && !any; i++)
		any = is_gone(ranks, &ranks->all[i]) && rank_set_has(set, ranks->local.ranks[i]);
	pthread_mutex_unlock(&ranks->lock);
	return any;
}

uint32_t ranks_count_gone(const struct agent *agent)
{
	return agent->ranks->gone_count;
}
