#include "agent/pmix/requests/collective.h"

#include <pthread.h>
#include <sodium.h>
#include <sys/queue.h>

#include "agent/coll/cross_step.h"
#include "agent/coll/fence.h"
#include "agent/coll/modex.h"
#include "agent/core/ranks.h"
#include "agent/local/process.h"
#include "util/clock.h"

/* A local participant. */
struct member {
	bool takes_part;
	struct collective_call *call; /* NULL until it has come */
};

/* Under the lock while it gathers its ranks. After that, whoever has it in hand owns it. */
struct collective {
	TAILQ_ENTRY(collective) by_age;
	uint64_t hash;
	const struct collective_call *first;
	struct fence *fence;    /* NULL if it spans steps, or has been passed on */
	struct member *members; /* as in job_local_ranks() */
	uint32_t missing;
	pmix_status_t error;
	uint64_t deadline_ms; /* or 0 */
	bool is_out_of_time;  /* then each call is answered as it comes */
	bool owes_expiry;     /* it spans steps, and the root's head has yet to hear of that */
};

static struct {
	pthread_mutex_t lock;
	TAILQ_HEAD(, collective) gathering; /* those that wait for local ranks */
	struct alarm alarm;
} collectives = { .lock = PTHREAD_MUTEX_INITIALIZER,
		  .gathering = TAILQ_HEAD_INITIALIZER(collectives.gathering) };

static void free_call(struct collective_call *call)
{
	free(call->purpose);
	free(call->group);
	free(call->procs.items);
	writer_free(&call->share);
	free(call);
}

static void free_collective(struct collective *collective)
{
	for (uint32_t i = 0; i < job_local_ranks(&this_agent.job).count; i++)
		if (collective->members[i].call)
			free_call(collective->members[i].call);
	free(collective->members);
	free(collective);
}

static void answer_all(const struct collective *collective, pmix_status_t status,
		       struct collective_result result)
{
	const struct collective_kind *kind = collective->first->kind;

	if (status == PMIX_SUCCESS && kind->on_success)
		kind->on_success(collective->first, result);
	for (uint32_t i = 0; i < job_local_ranks(&this_agent.job).count; i++) {
		const struct collective_call *call = collective->members[i].call;
		struct writer body = { 0 };

		if (!call)
			continue;
		if (status != PMIX_SUCCESS || !kind->write_reply) {
			connection_reply_status(&call->caller, status);
			continue;
		}
		message_write_status(&body, call->caller.client.encoding, status);
		kind->write_reply(collective->first, &call->caller.client, result, &body);
		connection_reply(&call->caller, &body);
	}
}

/*
 * Each node gives an id, its status and its ranks' shares, and the first node's id counts. A call
 * that spans steps brings the id alone.
 */
static void on_exchanged(void *collective, pmix_status_t status, struct bytes parts)
{
	struct reader nodes = reader_of(parts);
	const uint64_t id = read_u64(&nodes);
	struct writer shares = { 0 };

	while (status == PMIX_SUCCESS && nodes.rest.size && !nodes.failed) {
		struct bytes part;

		status = (pmix_status_t)read_u32(&nodes);
		part = read_bytes(&nodes);
		write_raw(&shares, part.data, part.size);
		read_u64(&nodes);
	}
	answer_all(collective, status, (struct collective_result){ id, must_write(&shares) });
	free_collective(collective);
	writer_free(&shares);
}

/* Neither 0 nor all ones, which libpmix and Open MPI take for none, even if cut to 32 bits. */
static uint64_t draw_id(void)
{
	uint64_t id;

	randombytes_buf(&id, sizeof(id));
	return (id | 2) & ~UINT64_C(1);
}

static void exchange_in_step(struct collective *collective, struct fence *fence,
			     struct directives directives)
{
	struct writer shares = { 0 }, part = { 0 };
	struct bytes bytes;

	for (uint32_t i = 0; i < job_local_ranks(&this_agent.job).count; i++) {
		if (collective->members[i].call) {
			bytes = must_write(&collective->members[i].call->share);
			write_raw(&shares, bytes.data, bytes.size);
		}
	}
	write_u64(&part, draw_id());
	write_u32(&part, (uint32_t)collective->error);
	write_bytes(&part, must_write(&shares));
	fence_exchange(fence, directives, &part, true, on_exchanged, collective);
	writer_free(&shares);
}

/* Answered on the spot, which saves each fence a thread's wake-up. */
static void on_fenced(void *collective, pmix_status_t status)
{
	answer_all(collective, status, (struct collective_result){ 0 });
	free_collective(collective);
}

/* NULL unless all participants are ranks of this step. */
static struct fence *fence_of(const struct collective_call *call)
{
	struct rank_set ranks;

	if (!proc_list_ranks(call->procs, this_agent.job.nspace, this_agent.job.layout.rank_count,
			     &ranks))
		return NULL;
	return fence_open(&this_agent, call->purpose, ranks);
}

static struct directives directives_for(const struct collective *collective)
{
	struct directives directives = collective->first->directives;

	directives.incomplete = collective->missing > 0;
	if (collective->deadline_ms) {
		directives.has_preset_timeout = false;
		directives.timeout_ms = clock_ms_until(collective->deadline_ms);
	}
	return directives;
}

static void ignore_answer(void *context, pmix_status_t status, struct bytes token)
{
}

/* This node's place in a call across steps, which then fails on all others. */
static void fail_across_steps(const struct collective *collective, pmix_status_t status)
{
	cross_step_barrier(&this_agent, collective->first->purpose, collective->first->procs,
			   (struct directives){ 0 }, status, 0, ignore_answer, NULL);
}

static void exchange(struct collective *collective)
{
	const struct collective_call *first = collective->first;
	const struct directives directives = directives_for(collective);
	struct fence *fence = collective->fence;

	if (collective->is_out_of_time) {
		if (collective->owes_expiry)
			fail_across_steps(collective, PMIX_ERR_TIMEOUT);
		free_collective(collective);
	} else if (fence && first->kind->is_fence) {
		modex_fence(&this_agent, fence, directives, collective->error, on_fenced,
			    collective);
	} else if (fence) {
		exchange_in_step(collective, fence, directives);
	} else if (collective->error != PMIX_SUCCESS) {
		fail_across_steps(collective, collective->error);
		on_exchanged(collective, collective->error, (struct bytes){ 0 });
	} else {
		cross_step_barrier(&this_agent, first->purpose, first->procs, directives,
				   PMIX_SUCCESS, draw_id(), on_exchanged, collective);
	}
}

static bool is_same_call(const struct collective *collective, const char *purpose, uint64_t hash)
{
	return collective->hash == hash && strcmp(collective->first->purpose, purpose) == 0;
}

/* Locked. The root's head counts a node's calls, so it must hear of them in their order. */
static bool follows_untold(const struct collective *collective)
{
	const struct collective *older = TAILQ_FIRST(&collectives.gathering);

	while (older != collective &&
	       !(is_same_call(older, collective->first->purpose, collective->hash) &&
		 (!older->is_out_of_time || older->owes_expiry)))
		older = TAILQ_NEXT(older, by_age);
	return older != collective;
}

/* Locked. Whether its limit has just passed, here or on another node. */
static bool is_over(const struct collective *collective)
{
	return (collective->deadline_ms && collective->deadline_ms <= clock_ms()) ||
	       (collective->fence && fence_is_missed(collective->fence));
}

/* Locked. */
static void run_out_of_time(struct collective *collective)
{
	if (collective->fence)
		fence_expire(collective->fence);
	else if (follows_untold(collective))
		collective->owes_expiry = true;
	else
		fail_across_steps(collective, PMIX_ERR_TIMEOUT);
	collective->fence = NULL;
	collective->deadline_ms = 0;
	collective->is_out_of_time = true;
	answer_all(collective, PMIX_ERR_TIMEOUT, (struct collective_result){ 0 });
}

static bool awaits_live_rank(const struct collective *collective)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);

	if (collective->missing > ranks_count_gone(&this_agent))
		return true;
	for (uint32_t i = 0; collective->missing && i < local.count; i++) {
		struct rank_run rank = { local.ranks[i], local.ranks[i] + 1 };

		if (collective->members[i].takes_part && !collective->members[i].call &&
		    !ranks_any_gone(&this_agent, &(struct rank_set){ &rank, 1 }))
			return true;
	}
	return false;
}

/*
 * Locked. True if it is the caller's to exchange. A call that lacks a rank which is gone goes on as
 * a wait, for the error manager to judge.
 */
static bool take_if_ready(struct collective *collective)
{
	if (awaits_live_rank(collective))
		return false;
	TAILQ_REMOVE(&collectives.gathering, collective, by_age);
	return true;
}

/* This and the next three are locked. */
static struct collective *open_collective(const struct collective_call *first, uint64_t hash)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	struct collective *collective =
		NEW(struct collective, .hash = hash, .first = first, .fence = fence_of(first),
		    .members = must(calloc(local.count, sizeof(*collective->members))));

	for (uint32_t i = 0; i < local.count; i++) {
		collective->members[i].takes_part =
			proc_list_has(first->procs, this_agent.job.nspace, local.ranks[i]);
		collective->missing += collective->members[i].takes_part;
	}
	TAILQ_INSERT_TAIL(&collectives.gathering, collective, by_age);
	return collective;
}

/* The oldest of its kind that this rank has yet to join. */
static struct collective *collective_for(const struct collective_call *call, uint32_t index,
					 uint64_t hash)
{
	struct collective *collective;

	TAILQ_FOREACH(collective, &collectives.gathering, by_age)
		if (is_same_call(collective, call->purpose, hash) &&
		    !collective->members[index].call)
			return collective;
	return open_collective(call, hash);
}

/* The earliest limit of any rank counts. The preset one is for the other nodes alone. */
static void keep_limit(struct collective *collective, struct directives directives)
{
	const uint64_t deadline_ms = clock_ms() + directives.timeout_ms;

	if (!directives.timeout_ms || directives.has_preset_timeout ||
	    (collective->deadline_ms && deadline_ms >= collective->deadline_ms))
		return;
	collective->deadline_ms = deadline_ms;
	alarm_ring_by(&collectives.alarm, deadline_ms);
}

static void add_call(struct collective *collective, struct collective_call *call, uint32_t index)
{
	if (call != collective->first) { /* one list will do, and it may be long */
		free(call->procs.items);
		call->procs = (struct proc_list){ 0 };
	}
	collective->members[index].call = call;
	collective->missing--;
	if (collective->error == PMIX_SUCCESS)
		collective->error =
			call->directives.collect == collective->first->directives.collect
				? call->refusal
				: PMIX_ERR_INVALID_ARG;
	if (collective->is_out_of_time)
		connection_reply_status(&call->caller, PMIX_ERR_TIMEOUT);
	else
		keep_limit(collective, call->directives);
}

void collective_join(struct collective_call *call)
{
	const struct rank_list local = job_local_ranks(&this_agent.job);
	const uint32_t rank = call->caller.client.rank, index = rank_list_find(local, rank);
	const uint64_t hash = procs_hash(call->procs.items, call->procs.count);
	struct collective *collective;
	bool is_ready;

	if (index == local.count || !proc_list_has(call->procs, this_agent.job.nspace, rank)) {
		connection_reply_status(&call->caller,
					call->refusal ? call->refusal : PMIX_ERR_BAD_PARAM);
		free_call(call);
		return;
	}
	pthread_mutex_lock(&collectives.lock);
	collective = collective_for(call, index, hash);
	add_call(collective, call, index);
	if (call == collective->first && is_over(collective))
		run_out_of_time(collective);
	is_ready = take_if_ready(collective);
	pthread_mutex_unlock(&collectives.lock);
	if (is_ready)
		exchange(collective);
}

bool collective_ranks_of(uint32_t rank, struct rank_set *ranks)
{
	const uint32_t index = rank_list_find(job_local_ranks(&this_agent.job), rank);
	const struct collective *collective;

	pthread_mutex_lock(&collectives.lock);
	TAILQ_FOREACH(collective, &collectives.gathering, by_age)
		if (collective->members[index].call && !collective->is_out_of_time)
			break;
	if (collective && !proc_list_ranks(collective->first->procs, this_agent.job.nspace,
					   this_agent.job.layout.rank_count, ranks))
		*ranks = (struct rank_set){ 0 };
	pthread_mutex_unlock(&collectives.lock);
	return collective != NULL;
}

static struct collective *take_next_ready(void)
{
	struct collective *collective;

	pthread_mutex_lock(&collectives.lock);
	TAILQ_FOREACH(collective, &collectives.gathering, by_age)
		if (take_if_ready(collective))
			break;
	pthread_mutex_unlock(&collectives.lock);
	return collective;
}

static void review(void *unused)
{
	struct collective *collective;

	pthread_mutex_lock(&collectives.lock);
	collectives.alarm.at_ms = 0;
	TAILQ_FOREACH(collective, &collectives.gathering, by_age) {
		if (is_over(collective))
			run_out_of_time(collective);
		else if (collective->deadline_ms)
			alarm_ring_by(&collectives.alarm, collective->deadline_ms);
	}
	pthread_mutex_unlock(&collectives.lock);
	while ((collective = take_next_ready()))
		exchange(collective);
}

static void on_alarm(evutil_socket_t fd, short what, void *unused)
{
	review(NULL);
}

void collective_init(void)
{
	collectives.alarm.timer = must(evtimer_new(this_agent.events, on_alarm, NULL));
	fences_on_missed(&this_agent, review);
}

void collective_on_rank_gone(void)
{
	agent_post(&this_agent, review, NULL, 0);
}
