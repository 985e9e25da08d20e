#include "lib/coll/exchange.h"

#include "util/clock.h"

#define GENERATIONS_PER_ATTEMPT 2

struct exchange *exchange_create(const struct collective *group,
				 const struct dconn_exchange_name *name)
{
	struct exchange *exchange = calloc(1, sizeof(*exchange));

	if (!exchange)
		return NULL;
	exchange->collective = (struct collective){
		.dc = group->dc,
		.group = group->group,
		.incarnation = group->incarnation,
		.member_count = group->member_count,
		.parent = group->parent,
		.child_count = group->child_count,
		.is_exchange = true,
		.name = *name,
	};
	for (unsigned i = 0; i < group->child_count; i++)
		exchange->collective.children[i] =
			(struct child){ group->children[i].node, group->children[i].subtree_size,
					NULL };
	return exchange;
}

bool exchange_is_idle(const struct exchange *exchange)
{
	const struct collective *collective = &exchange->collective;

	for (unsigned i = 0; i < collective->child_count; i++)
		if (collective->children[i].report)
			return false;
	return !collective->called && !collective->generation && collective->poison == DCONN_OK;
}

void exchange_destroy(struct exchange *exchange, struct outcome *outcome)
{
	if (exchange->collective.called)
		collective_poison(&exchange->collective, DCONN_ECANCELED, outcome);
	collective_clear(&exchange->collective);
	dconn_gathered_free(exchange->result);
	free(exchange);
}

static uint64_t attempt_of(uint64_t generation)
{
	return generation / GENERATIONS_PER_ATTEMPT;
}

static void start_afresh(struct exchange *exchange, uint64_t generation)
{
	dconn_gathered_free(exchange->result);
	exchange->result = NULL;
	exchange->deadline_ms = 0;
	exchange->has_cancelled = exchange->collective.has_limit = false;
	exchange->collective.generation = generation;
}

/* `outcome` is the collective's, and becomes the exchange's. */
static void follow_up(struct exchange *exchange, struct outcome *outcome)
{
	struct collective *collective = &exchange->collective;
	const struct call call = outcome->call;

	if (outcome->result && collective->has_limit && !exchange->result) {
		exchange->result = outcome->result;
		*outcome = (struct outcome){ 0 };
		collective_call(collective, call, NULL, outcome);
	}
	if (!outcome->call.allgather_done)
		return;
	if (outcome->result && exchange->result) {
		dconn_gathered_free(outcome->result);
		outcome->result = exchange->result;
		exchange->result = NULL;
	}
	start_afresh(exchange, 0);
}

static void fail_attempt(struct exchange *exchange, dconn_node source, struct outcome *outcome)
{
	struct collective *collective = &exchange->collective;
	const uint64_t next = (attempt_of(collective->generation) + 1) * GENERATIONS_PER_ATTEMPT;
	const dconn_status status = collective_flood(collective, GATHER_SKIP, source);

	exchange->missed += !collective->called;
	collective_end_call(collective, DCONN_ETIMEDOUT, NULL, outcome);
	start_afresh(exchange, next);
	if (status != DCONN_OK)
		collective_poison(collective, status, outcome);
}

static void give_up(struct exchange *exchange, struct outcome *outcome)
{
	const bool has_confirmed = exchange->result && exchange->collective.reported;

	exchange->deadline_ms = 0;
	if (!has_confirmed)
		fail_attempt(exchange, DCONN_NO_NODE, outcome);
	else if (!exchange->has_cancelled)
		exchange->has_cancelled =
			collective_tell_parent(&exchange->collective, GATHER_CANCEL) == DCONN_OK;
}

static void keep_limit(struct exchange *exchange, struct outcome *outcome)
{
	if (exchange->deadline_ms && exchange->deadline_ms <= clock_ms())
		give_up(exchange, outcome);
}

void exchange_review(struct exchange *exchange, struct outcome *outcome)
{
	collective_check_peers(&exchange->collective, outcome);
	follow_up(exchange, outcome);
	keep_limit(exchange, outcome);
}

dconn_status exchange_call(struct exchange *exchange, struct call call, struct dconn_blob *own_part,
			   unsigned timeout_ms, struct outcome *outcome)
{
	struct collective *collective = &exchange->collective;

	if (exchange->missed) {
		exchange->missed--;
		return DCONN_ETIMEDOUT;
	}
	if (collective->poison != DCONN_OK || collective->called)
		return collective->called ? DCONN_EBUSY : collective->poison;
	collective->has_limit |= timeout_ms != 0;
	exchange->deadline_ms = timeout_ms ? clock_ms() + timeout_ms : 0;
	collective_call(collective, call, own_part, outcome);
	follow_up(exchange, outcome);
	return DCONN_OK;
}

dconn_status exchange_skip(struct exchange *exchange)
{
	struct outcome none = { 0 };

	if (exchange->collective.called)
		return DCONN_EBUSY;
	if (!exchange->missed && exchange->collective.poison == DCONN_OK)
		fail_attempt(exchange, DCONN_NO_NODE, &none);
	if (exchange->missed)
		exchange->missed--;
	return exchange->collective.poison;
}

/* The limit comes first, since a process that was stopped may read before its timers fire. */
void exchange_on_message(struct exchange *exchange, dconn_node from,
			 const struct gather_header *header, struct dconn_blob *message,
			 struct outcome *outcome)
{
	struct collective *collective = &exchange->collective;
	struct outcome expired = { 0 };

	if (collective->poison != DCONN_OK)
		return;
	keep_limit(exchange, &expired);
	if (header->kind == GATHER_CANCEL) {
		if (exchange->result && header->generation == collective->generation)
			give_up(exchange, outcome);
	} else if (header->kind == GATHER_SKIP) {
		if (attempt_of(header->generation) == attempt_of(collective->generation))
			fail_attempt(exchange, from, outcome);
	} else if (header->kind == GATHER_POISON || header->generation >= collective->generation) {
		collective->has_limit |= header->has_limit;
		collective_on_message(collective, from, header, message, outcome);
		follow_up(exchange, outcome);
	}
	if (expired.call.allgather_done)
		*outcome = expired;
}
