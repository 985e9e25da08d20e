#include "agent/core/ranks.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/coll/fence.h"
#include "agent/core/agent.h"
#include "agent/core/mesh.h"
#include "agent/core/timings.h"
#include "agent/core/uplink.h"
#include "agent/core/warning.h"
#include "agent/data/dmodex.h"
#include "agent/pmi/pmi.h"
#include "agent/pmix/requests/collective.h"
#include "agent/store/namespace.h"
#include "job/local.h"
#include "util/text.h"

struct rank {
	enum rank_phase phase;
	enum protocol protocol;
	unsigned connections; /* a rank's forked child may have one of its own */
	bool ended;
};

struct flush {
	dconn_done_fn *done;
	void *context;
};

static struct {
	pthread_mutex_t lock;
	struct rank_list local;
	struct rank *all; /* as in `local` */
	struct progress progress;
	uint32_t gone_count;
} ranks = { .lock = PTHREAD_MUTEX_INITIALIZER };

void ranks_init(void)
{
	ranks.local = job_local_ranks(&agent.job);
	ranks.all = must(calloc(ranks.local.count, sizeof(*ranks.all)));
}

/* Locks, unless the rank is not local. */
static struct rank *lock_rank(uint32_t number)
{
	uint32_t index = rank_list_find(ranks.local, number);

	if (index == ranks.local.count)
		return NULL;
	pthread_mutex_lock(&ranks.lock);
	return &ranks.all[index];
}

static struct rank snapshot(uint32_t number)
{
	const struct rank *rank = lock_rank(number);
	struct rank copy = { 0 };

	if (rank) {
		copy = *rank;
		pthread_mutex_unlock(&ranks.lock);
	}
	return copy;
}

static bool is_gone(const struct rank *rank)
{
	return rank->ended || rank->phase == RANK_LOST;
}

/* Adds the rank to the counts, or with -1 takes it out. */
static void count(const struct rank *rank, int sign)
{
	ranks.progress.started += (uint32_t)(sign * (rank->phase != RANK_NEW));
	ranks.progress.active += (uint32_t)(sign * (rank->phase == RANK_ACTIVE && !rank->ended));
	ranks.progress.finalized += (uint32_t)(sign * (rank->phase == RANK_FINALIZED));
	ranks.gone_count += (uint32_t)(sign * is_gone(rank));
}

static void tell_head(void)
{
	struct writer body = { 0 };

	progress_write(&ranks.progress, &body);
	uplink_send(SIDEBAND_PROGRESS, &body);
}

/* The head hears only of the turning points, so its work does not grow with the ranks. */
static void change(struct rank *rank, enum rank_phase phase, bool ended)
{
	struct progress before = ranks.progress;
	bool all_started;

	if (phase != rank->phase)
		note_send(AGENT_FD_CONTROL,
			  &(struct note){ .kind = NOTE_PHASE,
					  .rank = ranks.local.ranks[rank - ranks.all],
					  .phase = phase });
	count(rank, -1);
	rank->phase = phase;
	rank->ended = ended;
	count(rank, 1);
	all_started =
		before.started < ranks.local.count && ranks.progress.started == ranks.local.count;
	if (all_started)
		timings_mark(MOMENT_INITIALIZED);
	if (all_started || !before.active != !ranks.progress.active)
		tell_head();
}

/* A rank that was lost counts as gone, so fences would not wait for it. */
static void refuse_return(uint32_t number, enum protocol protocol)
{
	const char *name = protocol_name(protocol);
	struct ending ending = ending_of("Run each attempt as a step of its own.",
					 "rank %u on %s called %s_Init again, after a program "
					 "that ended without %s_Finalize",
					 number, job_host(&agent.job), name, name);

	uplink_end_step(&ending);
}

void ranks_on_init(uint32_t number, enum protocol protocol)
{
	struct rank *rank = lock_rank(number);

	if (!rank)
		return;
	if (!ranks.progress.started)
		warning_release();
	if (rank->phase == RANK_LOST)
		refuse_return(number, protocol);
	ranks.progress.protocol = protocol;
	rank->protocol = protocol;
	rank->connections++;
	change(rank, RANK_ACTIVE, rank->ended);
	pthread_mutex_unlock(&ranks.lock);
}

static bool disconnect(uint32_t number, enum rank_phase phase)
{
	struct rank *rank = lock_rank(number);
	bool none_active;

	if (!rank)
		return false;
	if (rank->connections && --rank->connections == 0)
		change(rank, phase, rank->ended);
	none_active = !ranks.progress.active;
	pthread_mutex_unlock(&ranks.lock);
	return none_active;
}

bool ranks_on_finalize(uint32_t number)
{
	fence_tell_head();
	return disconnect(number, RANK_FINALIZED);
}

void ranks_on_connection_lost(uint32_t number)
{
	fence_tell_head();
	disconnect(number, RANK_LOST);
}

static void flush_peers(void *argument)
{
	struct flush *flush = argument;

	if (uplink_closes_with_agent())
		note_send(AGENT_FD_CONTROL, &(struct note){ .kind = NOTE_HEAD_TOLD });
	mesh_flush(flush->done, flush->context);
	free(flush);
}

void ranks_flush(dconn_done_fn *done, void *context)
{
	struct flush *flush = must(malloc(sizeof(*flush)));

	*flush = (struct flush){ done, context };
	timings_tell_head();
	uplink_after_sends(flush_peers, flush);
}

void ranks_on_abort(uint32_t number, int status, const char *message)
{
	struct ending ending = ending_of("", "rank %u on %s aborted with status %d", number,
					 job_host(&agent.job), status);
	char text[1024];

	text_format(text, sizeof(text), "%s", message ? message : "");
	if (*text_trim(text))
		text_append(ending.cause, sizeof(ending.cause), ": \"%s\"", text_trim(text));
	ending_set_abort_status(&ending, status);
	ending.has_exiting_rank = snapshot(number).protocol == PROTOCOL_PMI;
	ending.exiting_rank = number;
	uplink_end_step(&ending);
}

static void on_task_ended(uint32_t number)
{
	struct rank *rank = lock_rank(number);

	if (!rank)
		return;
	change(rank, rank->phase, true);
	pthread_mutex_unlock(&ranks.lock);
	fetch_on_local_change(number);
	collective_on_rank_gone();
	pmi_on_rank_gone();
}

void ranks_read_notes(void)
{
	enum receipt receipt;
	struct note note;

	while ((receipt = note_receive(AGENT_FD_CONTROL, &note)) == RECEIVED)
		if (note.kind == NOTE_TASK_ENDED)
			on_task_ended(note.rank);
	if (receipt == CLOSED)
		namespace_leave();
}

bool ranks_has_started(uint32_t number)
{
	return snapshot(number).phase != RANK_NEW;
}

bool ranks_has_finalized(uint32_t number)
{
	return snapshot(number).phase == RANK_FINALIZED;
}

bool ranks_are_idle(void)
{
	bool are_idle;

	pthread_mutex_lock(&ranks.lock);
	are_idle = !ranks.progress.active;
	pthread_mutex_unlock(&ranks.lock);
	return are_idle;
}

bool ranks_has_ended(uint32_t number)
{
	return snapshot(number).ended;
}

bool ranks_has_finished(uint32_t number)
{
	struct rank rank = snapshot(number);

	return rank.ended && rank.phase == RANK_FINALIZED;
}

bool ranks_any_gone(const struct rank_set *set)
{
	bool gone = false;

	pthread_mutex_lock(&ranks.lock);
	for (uint32_t i = 0; ranks.gone_count && i < ranks.local.count && !gone; i++)
		gone = is_gone(&ranks.all[i]) && rank_set_has(set, ranks.local.ranks[i]);
	pthread_mutex_unlock(&ranks.lock);
	return gone;
}

uint32_t ranks_count_gone(void)
{
	uint32_t count;

	pthread_mutex_lock(&ranks.lock);
	count = ranks.gone_count;
	pthread_mutex_unlock(&ranks.lock);
	return count;
}
