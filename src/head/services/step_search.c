#include "head/services/step_search.h"

#include <sys/param.h>

#include "config/limits.h"
#include "head/core/peers.h"
#include "head/services/discovery.h"
#include "head/spawn/job_table.h"
#include "util/text.h"

struct step_search {
	char nspace[FAMILY_NAME_SIZE]; /* that is sought; else empty */
	uint32_t number;               /* of that search */

	/*
	 * Only its agents know the applications of the root's own step. One is asked, and another
	 * in each round that brings no answer.
	 */
	struct event *round;
	uint32_t asked_count, failed_count;
	unsigned lost_after_ms;    /* of the last to want it */
	struct rpc_sender *askers; /* peers that wait for that */
	uint32_t asker_count;
};

static void describe(struct head *head, struct rpc_sender to, const struct known_step *known)
{
	struct writer reply = { 0 }, info = { 0 };
	struct peer *peer = peer_of_step(head, to.address.step);

	if (!peer || !known || rpc_is_outside(known->step)) {
		rpc_reply(&head->rpc, to, RPC_NOT_FOUND, NULL);
		return;
	}
	peer->knows_our_steps = true;
	step_info_write(known->info.nspace, known->info.step_name, &known->info.layout, &info);
	write_u32(&reply, known->step);
	write_bytes(&reply, must_write(&info));
	writer_free(&info);
	for (uint32_t rank = 0; rank < known->info.layout.rank_count; rank++)
		if (known->has_ended[rank])
			write_u32(&reply, rank);
	rpc_reply(&head->rpc, to, RPC_OK, &reply);
}

static bool can_describe_own(const struct head *head)
{
	return !head->is_closing &&
	       head->step_search->failed_count < head->plan->layout->node_count;
}

static void on_own_step(void *context, enum rpc_status status, struct reader *body)
{
	struct head *head = context;
	struct step_search *search = head->step_search;

	if (status == RPC_OK && !head->is_closing && !job_table_find(head, RPC_ROOT))
		job_table_add(head, RPC_ROOT, body->rest);
	search->failed_count += !job_table_find(head, RPC_ROOT);
	timer_start(search->round, 0);
}

/* If no agent at all answers, the step is waited for, and the error manager must look into it. */
static void on_round(evutil_socket_t fd, short what, void *argument)
{
	struct head *head = argument;
	struct step_search *search = head->step_search;
	const struct known_step *own = job_table_find(head, RPC_ROOT);

	if (own || !can_describe_own(head)) {
		for (uint32_t i = 0; i < search->asker_count; i++)
			describe(head, search->askers[i], own);
		search->asker_count = 0;
		head_review_soon(head);
		return;
	}
	timer_start(search->round, LIMIT_ROUND_MS(search->lost_after_ms));
	if (search->asked_count < head->plan->layout->node_count)
		rpc_call(&head->rpc, head_agent(head, search->asked_count++), TOPIC_FIND_STEP, NULL,
			 0, on_own_step, head);
	else
		runner_tell(&head->errors, &(struct fact){ FACT_AWAITED, NO_NODE,
							   .limit_ms = search->lost_after_ms });
}

static struct step_search *search_of(struct head *head)
{
	if (!head->step_search)
		head->step_search =
			NEW(struct step_search,
			    .round = must(evtimer_new(head->system.events, on_round, head)));
	return head->step_search;
}

/* For a step that is not in the table. True if it is the root's own, and the agents are asked. */
static bool seek_own(struct head *head, const char *nspace, unsigned lost_after_ms)
{
	struct step_search *search = search_of(head);

	if (strcmp(nspace, head->plan->nspace) != 0 || job_table_find(head, RPC_ROOT) ||
	    !can_describe_own(head))
		return false;
	search->lost_after_ms = MAX(lost_after_ms, 1000); /* or a round would take no time */
	if (!evtimer_pending(search->round, NULL))
		timer_start(search->round, 0);
	return true;
}

void step_search_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const char *nspace = read_text(body);
	const unsigned lost_after_ms = read_u32(body);
	const struct known_step *known = job_table_find_named(head, nspace);
	struct step_search *search = search_of(head);

	if (known || !lost_after_ms || head->step != RPC_ROOT ||
	    !seek_own(head, nspace, lost_after_ms)) {
		describe(head, from, known);
		return;
	}
	search->askers = must(reallocarray(search->askers, search->asker_count + 1, sizeof(from)));
	search->askers[search->asker_count++] = from;
}

static void add_step(struct peer *peer, struct reader *body)
{
	const uint32_t step = peer_step(peer, read_u32(body));
	const struct bytes info = read_bytes(body);
	const struct known_step *known =
		job_table_find(peer->head, step) ? NULL : job_table_add(peer->head, step, info);

	peer->has_described_steps = true;
	if (known)
		job_table_end_ranks(known, body);
}

static void on_peer_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct peer *peer = context;

	peer->is_asked = false;
	if (status == RPC_OK)
		add_step(peer, body);
	head_review_soon(peer->head);
}

/* Returns whether any has yet to answer. */
static bool ask_peers(struct head *head, const struct step_search *search)
{
	bool is_open = false;
	struct peer *peer;

	LIST_FOREACH(peer, &head->peers, at_head) {
		struct writer body = { 0 };

		if (peer->family[0] && !peer->is_asked && peer->last_search != search->number) {
			peer->last_search = search->number;
			peer->is_asked = true;
			write_text(&body, search->nspace);
			write_u32(&body, head->lost_after_ms);
			rpc_call(&head->rpc, peer_root(peer), TOPIC_FIND_STEP, &body, 0,
				 on_peer_reply, peer);
		}
		is_open |= peer->is_asked;
	}
	return is_open;
}

enum search_result step_search(struct head *head, const char *nspace)
{
	struct step_search *search = search_of(head);

	if (job_table_find_named(head, nspace)) {
		if (strcmp(search->nspace, nspace) == 0)
			search->nspace[0] = '\0';
		return STEP_FOUND;
	}
	if (seek_own(head, nspace, head->lost_after_ms))
		return STEP_SOUGHT;
	if (!nspace[0] || strlen(nspace) >= sizeof(search->nspace))
		return STEP_MISSING;
	if (strcmp(search->nspace, nspace) != 0) {
		text_format(search->nspace, sizeof(search->nspace), "%s", nspace);
		search->number++;
		if (!peer_of_family(head, nspace))
			discovery_start(head);
	}
	if (ask_peers(head, search) || !discovery_is_over(head))
		return STEP_SOUGHT;
	search->nspace[0] = '\0';
	return STEP_MISSING;
}

/* As from that step's head, so that a peer finds the step by the sender. */
static void notify_as(struct peer *peer, uint32_t step, const char *topic, struct bytes body)
{
	rpc_forward(&peer->head->rpc, (struct rpc_message){ RPC_NOTIFICATION,
							    peer_root(peer),
							    { { step, RPC_HEAD }, 0 },
							    RPC_OK,
							    topic,
							    body });
}

void step_search_on_ranks_ended(struct head *head, uint32_t step, struct bytes ranks)
{
	struct peer *peer;

	LIST_FOREACH(peer, &head->peers, at_head)
		if (peer->knows_our_steps && !rpc_is_outside(step))
			notify_as(peer, step, TOPIC_RANKS_ENDED, ranks);
}

void step_search_on_step_ended(struct head *head, uint32_t step, bool has_failed)
{
	struct peer *peer;

	if (rpc_is_outside(step))
		return;
	LIST_FOREACH(peer, &head->peers, at_head) {
		if (peer->knows_our_steps && has_failed)
			notify_as(peer, step, TOPIC_STEP_FAILED, (struct bytes){ 0 });
		if (peer->knows_our_steps || peer->wants_names)
			notify_as(peer, step, TOPIC_STEP_GONE, (struct bytes){ 0 });
	}
}

void step_search_on_step_failed(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct peer *peer = peer_of_step(head, from.address.step);

	if (peer)
		peer_fail_step(peer, from.address.step);
}

void step_search_on_step_gone(struct head *head, struct rpc_sender from, struct reader *body)
{
	struct peer *peer = peer_of_step(head, from.address.step);

	if (peer)
		peer_end_step(peer, from.address.step);
}

void step_search_close(struct head *head)
{
	if (!head->step_search)
		return;
	event_free(head->step_search->round);
	free(head->step_search->askers);
	free(head->step_search);
}
