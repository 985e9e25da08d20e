#include "agent/collective.h"

#include <sodium.h>
#include <sys/queue.h>

#include "agent/agent.h"
#include "agent/fence.h"
#include "agent/meeting.h"
#include "agent/ranks.h"
#include "util/clock.h"

/* A local participant. */
struct member {
	bool takes_part;
	struct collective_call *call; /* NULL until it has come */
};

/* The main thread's. */
struct collective {
	TAILQ_ENTRY(collective) by_age;
	uint64_t hash;
	const struct collective_call *first;
	struct member *members; /* as in job_local_ranks() */
	uint32_t missing;
	pmix_status_t error;
	uint64_t deadline_ms; /* or 0 */
	struct event *timer;
	bool is_out_of_time; /* then each call is answered as it comes */
};

/* How an exchange ended, on its way to the main thread. */
struct outcome {
	struct collective *collective;
	pmix_status_t status;
	struct writer data;
};

/* Those that wait for local ranks. */
static TAILQ_HEAD(, collective) gathering = TAILQ_HEAD_INITIALIZER(gathering);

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
	for (uint32_t i = 0; i < job_local_ranks(&agent.job).count; i++)
		if (collective->members[i].call)
			free_call(collective->members[i].call);
	event_free(collective->timer);
	free(collective->members);
	free(collective);
}

static void answer_all(const struct collective *collective, pmix_status_t status,
		       struct collective_result result)
{
	const struct collective_kind *kind = collective->first->kind;

	if (status == PMIX_SUCCESS && kind->on_success)
		kind->on_success(collective->first, result);
	for (uint32_t i = 0; i < job_local_ranks(&agent.job).count; i++) {
		const struct collective_call *call = collective->members[i].call;
		struct writer body = { 0 };

		if (!call)
			continue;
		message_write_status(&body, call->caller.client.encoding, status);
		if (status == PMIX_SUCCESS && kind->write_reply)
			kind->write_reply(collective->first, &call->caller.client, result, &body);
		connection_reply(&call->caller, &body);
	}
}

/*
 * Each node gives an id, its status and its ranks' shares, and the first node's id counts. A call
 * that spans steps brings the id alone.
 */
static void conclude(void *argument)
{
	struct outcome *outcome = argument;
	struct reader nodes = reader_of(must_write(&outcome->data));
	const uint64_t id = read_u64(&nodes);
	pmix_status_t status = outcome->status;
	struct writer shares = { 0 };

	while (status == PMIX_SUCCESS && nodes.rest.size && !nodes.failed) {
		struct bytes part;

		status = (pmix_status_t)read_u32(&nodes);
		part = read_bytes(&nodes);
		write_raw(&shares, part.data, part.size);
		read_u64(&nodes);
	}
	answer_all(outcome->collective, status,
		   (struct collective_result){ id, must_write(&shares) });
	free_collective(outcome->collective);
	writer_free(&shares);
	writer_free(&outcome->data);
	free(outcome);
}

/* Any thread. */
static void on_exchanged(pmix_status_t status, const char *data, size_t size, void *context,
			 pmix_release_cbfunc_t release, void *owner)
{
	struct outcome *outcome = must(malloc(sizeof(*outcome)));

	*outcome = (struct outcome){ .collective = context, .status = status };
	write_raw(&outcome->data, data, size);
	agent_post(conclude, outcome, 0);
	if (release)
		release(owner);
}

/* Neither 0 nor all ones, which libpmix and Open MPI take for none, even if cut to 32 bits. */
static uint64_t draw_id(void)
{
	uint64_t id;

	randombytes_buf(&id, sizeof(id));
	return (id | 2) & ~UINT64_C(1);
}

static void exchange_in_step(struct collective *collective, struct directives directives)
{
	const struct collective_call *first = collective->first;
	struct writer shares = { 0 }, part = { 0 };
	struct bytes bytes;

	for (uint32_t i = 0; i < job_local_ranks(&agent.job).count; i++) {
		if (collective->members[i].call) {
			bytes = must_write(&collective->members[i].call->share);
			write_raw(&shares, bytes.data, bytes.size);
		}
	}
	write_u64(&part, draw_id());
	write_u32(&part, (uint32_t)collective->error);
	write_bytes(&part, must_write(&shares));
	bytes = must_write(&part);
	directives.collect = true;
	fence_exchange(first->purpose, first->procs.items, first->procs.count, directives,
		       memcpy(must(malloc(bytes.size)), bytes.data, bytes.size), bytes.size,
		       on_exchanged, collective);
	writer_free(&part);
	writer_free(&shares);
}

static bool spans_steps(const struct collective *collective)
{
	return meeting_is_needed(collective->first->procs.items, collective->first->procs.count);
}

static void exchange(struct collective *collective)
{
	const struct collective_call *first = collective->first;
	const uint64_t now_ms = clock_ms(), id = draw_id();
	struct directives directives = { .incomplete = collective->missing > 0 };

	if (collective->deadline_ms)
		directives.timeout_ms = collective->deadline_ms > now_ms
						? (unsigned)(collective->deadline_ms - now_ms)
						: 1;
	if (!spans_steps(collective))
		exchange_in_step(collective, directives);
	else if (collective->error != PMIX_SUCCESS)
		on_exchanged(collective->error, NULL, 0, collective, NULL, NULL);
	else
		meeting_join(first->purpose, first->procs.items, first->procs.count, directives,
			     &id, on_exchanged, collective);
}

/* Across steps, a call may be made again, and the late ranks then meet that one. */
static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
	struct collective *collective = argument;
	const struct collective_call *first = collective->first;

	collective->is_out_of_time = true;
	answer_all(collective, PMIX_ERR_TIMEOUT, (struct collective_result){ 0 });
	if (spans_steps(collective)) {
		TAILQ_REMOVE(&gathering, collective, by_age);
		free_collective(collective);
	} else {
		fence_expire(first->purpose, first->procs.items, first->procs.count);
	}
}

static bool awaits_live_rank(const struct collective *collective)
{
	const struct rank_list local = job_local_ranks(&agent.job);

	if (collective->missing > ranks_count_gone())
		return true;
	for (uint32_t i = 0; collective->missing && i < local.count; i++) {
		struct rank_run rank = { local.ranks[i], local.ranks[i] + 1 };

		if (collective->members[i].takes_part && !collective->members[i].call &&
		    !ranks_any_gone(&(struct rank_set){ &rank, 1 }))
			return true;
	}
	return false;
}

/* A call that lacks a rank which is gone goes on as a wait, for the head to judge. */
static void proceed_if_ready(struct collective *collective)
{
	if (awaits_live_rank(collective))
		return;
	TAILQ_REMOVE(&gathering, collective, by_age);
	evtimer_del(collective->timer);
	if (collective->is_out_of_time)
		free_collective(collective);
	else
		exchange(collective);
}

static struct collective *open_collective(const struct collective_call *first, uint64_t hash)
{
	const struct rank_list local = job_local_ranks(&agent.job);
	struct collective *collective = must(malloc(sizeof(*collective)));

	*collective = (struct collective){
		.hash = hash,
		.first = first,
		.members = must(calloc(local.count, sizeof(*collective->members))),
		.timer = must(evtimer_new(agent.events, on_deadline, collective)),
	};
	for (uint32_t i = 0; i < local.count; i++) {
		collective->members[i].takes_part = proc_list_has(first->procs, local.ranks[i]);
		collective->missing += collective->members[i].takes_part;
	}
	TAILQ_INSERT_TAIL(&gathering, collective, by_age);
	return collective;
}

/* The oldest of its kind that this rank has yet to join. */
static struct collective *collective_for(const struct collective_call *call, uint32_t index)
{
	const uint64_t hash = procs_hash(call->procs.items, call->procs.count);
	struct collective *collective;

	TAILQ_FOREACH(collective, &gathering, by_age)
		if (collective->hash == hash && !collective->members[index].call &&
		    strcmp(collective->first->purpose, call->purpose) == 0)
			return collective;
	return open_collective(call, hash);
}

/* The earliest limit of any rank counts. */
static void keep_limit(struct collective *collective, unsigned timeout_ms)
{
	const uint64_t deadline_ms = clock_ms() + timeout_ms;

	if (timeout_ms && (!collective->deadline_ms || deadline_ms < collective->deadline_ms)) {
		collective->deadline_ms = deadline_ms;
		timer_start(collective->timer, timeout_ms);
	}
}

static void join(void *argument)
{
	struct collective_call *call = argument;
	const struct rank_list local = job_local_ranks(&agent.job);
	const uint32_t rank = call->caller.client.rank, index = rank_list_find(local, rank);
	struct collective *collective;

	if (index == local.count || !proc_list_has(call->procs, rank)) {
		connection_reply_status(&call->caller,
					call->refusal ? call->refusal : PMIX_ERR_BAD_PARAM);
		free_call(call);
		return;
	}
	collective = collective_for(call, index);
	if (call != collective->first) { /* one list will do, and it may be long */
		free(call->procs.items);
		call->procs = (struct proc_list){ 0 };
	}
	collective->members[index].call = call;
	collective->missing--;
	if (collective->error == PMIX_SUCCESS)
		collective->error = call->refusal;
	if (collective->is_out_of_time)
		connection_reply_status(&call->caller, PMIX_ERR_TIMEOUT);
	else
		keep_limit(collective, call->timeout_ms);
	proceed_if_ready(collective);
}

void collective_join(struct collective_call *call)
{
	agent_post(join, call, 0);
}

static void review(void *unused)
{
	for (struct collective *next, *each = TAILQ_FIRST(&gathering); each; each = next) {
		next = TAILQ_NEXT(each, by_age);
		proceed_if_ready(each);
	}
}

void collective_on_rank_gone(void)
{
	agent_post(review, NULL, 0);
}
