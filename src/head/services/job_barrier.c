#include "head/services/job_barrier.h"

#include "head/core/output.h"
#include "head/core/peers.h"
#include "head/services/barrier.h"
#include "head/services/step_search.h"
#include "head/spawn/job_table.h"

/* Where a request has the node's own status, and where its name begins. */
#define STATUS_OFFSET (2 * sizeof(uint32_t) + sizeof(uint64_t))
#define NAME_OFFSET (STATUS_OFFSET + sizeof(uint32_t))

struct participant {
	const char *nspace;
	enum step_knowledge knowledge;
	struct rank_set ranks;
};

/* They leave in their order, since a barrier counts each node's calls. */
struct held_barrier {
	TAILQ_ENTRY(held_barrier) in_order;
	struct rpc_sender from;
	const char *purpose; /* this and the namespaces point into `body` */
	struct participant *steps;
	uint32_t step_count;
	size_t size;
	uint8_t body[];
};

static void free_held(struct held_barrier *held)
{
	for (uint32_t i = 0; i < held->step_count; i++)
		rank_set_free(&held->steps[i].ranks);
	free(held->steps);
	free(held);
}

/* NULL if it is malformed. */
static struct held_barrier *read_request(struct rpc_sender from, struct bytes bytes)
{
	struct held_barrier *held;
	struct reader name;

	if (bytes.size < NAME_OFFSET)
		return NULL;
	held = must(malloc(sizeof(*held) + bytes.size));
	*held = (struct held_barrier){ .from = from, .size = bytes.size };
	memcpy(held->body, bytes.data, bytes.size);
	name = reader_of((struct bytes){ held->body + NAME_OFFSET, bytes.size - NAME_OFFSET });
	held->purpose = read_text(&name);
	while (name.rest.size && !name.failed) {
		struct participant *step;

		held->steps = must(reallocarray(held->steps, held->step_count + 1, sizeof(*step)));
		step = &held->steps[held->step_count++];
		step->nspace = read_text(&name);
		step->knowledge = read_u8(&name);
		rank_set_read(&step->ranks, &name, MAX_RANKS);
	}
	if (held->step_count && !name.failed)
		return held;
	free_held(held);
	return NULL;
}

static bool is_from_family(const struct held_barrier *held)
{
	return !rpc_is_outside(held->from.address.step);
}

static void describe_new_steps(struct head *head, const struct held_barrier *held)
{
	for (uint32_t i = 0; i < held->step_count; i++) {
		struct writer body;

		if (held->steps[i].knowledge == STEP_IS_DESCRIBED)
			continue;
		body = job_table_announcement(job_table_find_named(head, held->steps[i].nspace));
		rpc_notify(&head->rpc, held->from.address, TOPIC_NEW_STEP, &body);
	}
}

static void serve_here(struct head *head, struct held_barrier *held)
{
	struct writer request = { 0 };
	struct reader reader;

	write_raw(&request, held->body + sizeof(uint32_t), NAME_OFFSET - sizeof(uint32_t));
	write_text(&request, held->purpose);
	for (uint32_t i = 0; i < held->step_count; i++) {
		const struct known_step *known = job_table_find_named(head, held->steps[i].nspace);
		struct rank_set *ranks = &held->steps[i].ranks;

		if (ranks->run_count == 1 && ranks->runs[0].end == MAX_RANKS)
			ranks->runs[0].end = known->info.layout.rank_count;
		write_u32(&request, known->step);
		rank_set_write(ranks, &request);
	}
	reader = reader_of(must_write(&request));
	barrier_serve(head, held->from, &reader);
	writer_free(&request);
}

static void pass_on(struct head *head, struct held_barrier *held)
{
	const uint32_t first = job_table_find_named(head, held->steps[0].nspace)->step;
	const struct peer *keeper = peer_of_step(head, first);

	if (is_from_family(held))
		describe_new_steps(head, held);
	if (keeper && is_from_family(held))
		rpc_forward(&head->rpc, (struct rpc_message){ RPC_REQUEST,
							      peer_root(keeper),
							      held->from,
							      RPC_OK,
							      TOPIC_JOB_BARRIER,
							      { held->body, held->size } });
	else
		serve_here(head, held);
}

static const struct participant *find_step(const struct held_barrier *held, const char *nspace)
{
	for (uint32_t i = 0; i < held->step_count; i++)
		if (strcmp(held->steps[i].nspace, nspace) == 0)
			return &held->steps[i];
	return NULL;
}

/* A step that the sender has known has ended. Any other was a wrong argument. */
static void refuse(struct head *head, const struct held_barrier *held,
		   const struct participant *missing)
{
	const bool was_known = missing->knowledge != STEP_IS_NEW || !is_from_family(held);

	rpc_reply(&head->rpc, held->from, was_known ? RPC_UNREACHABLE : RPC_MALFORMED, NULL);
	if (was_known || head->has_warned_of_outsider)
		return;
	head->has_warned_of_outsider = true;
	head_say(head,
		 "a call of step %s names %.100s, which is no running step of its job; steps of "
		 "other jobs and other users cannot be reached",
		 head->plan->step_name, missing->nspace);
}

/* All that name it, so that it is sought once and not for each node. The caller has `first`. */
static void refuse_all(struct head *head, const struct held_barrier *first,
		       const struct participant *missing)
{
	refuse(head, first, missing);
	for (struct held_barrier *held = TAILQ_FIRST(&head->held_barriers), *next; held;
	     held = next) {
		const struct participant *same = find_step(held, missing->nspace);

		next = TAILQ_NEXT(held, in_order);
		if (same) {
			TAILQ_REMOVE(&head->held_barriers, held, in_order);
			refuse(head, held, same);
			free_held(held);
		}
	}
}

void job_barrier_review(struct head *head)
{
	for (struct held_barrier *held; (held = TAILQ_FIRST(&head->held_barriers));) {
		enum search_result result = STEP_FOUND;
		uint32_t index = 0;

		while (index < held->step_count &&
		       (result = step_search(head, held->steps[index].nspace)) == STEP_FOUND)
			index++;
		if (result == STEP_SOUGHT)
			return;
		TAILQ_REMOVE(&head->held_barriers, held, in_order);
		if (result == STEP_FOUND)
			pass_on(head, held);
		else
			refuse_all(head, held, &held->steps[index]);
		free_held(held);
	}
}

void job_barrier_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct held_barrier *held = head->step == RPC_ROOT ? read_request(from, body->rest) : NULL;

	if (!held) {
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
		return;
	}
	if (is_from_family(held))
		head->lost_after_ms = read_u32(body);
	TAILQ_INSERT_TAIL(&head->held_barriers, held, in_order);
	job_barrier_review(head);
}

/* One that is still held goes on as a call that has failed, so that later ones keep their places.
 */
void job_barrier_cancel(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct held_barrier *held;

	TAILQ_FOREACH(held, &head->held_barriers, in_order)
		if (rpc_sender_equals(held->from, from))
			store_u32(held->body + STATUS_OFFSET, RPC_TIMED_OUT);
	rpc_forward(&head->rpc, (struct rpc_message){ RPC_CANCEL, .from = from });
	barrier_cancel(head, from, body);
}

void job_barrier_close(struct head *head)
{
	for (struct held_barrier *held = TAILQ_FIRST(&head->held_barriers), *next; held;
	     held = next) {
		next = TAILQ_NEXT(held, in_order);
		free_held(held);
	}
	TAILQ_INIT(&head->held_barriers);
}
