#include "head/status/survey.h"

#include <sys/param.h>

#include "config/limits.h"
#include "status/answer.h"
#include "util/clock.h"

struct survey {
	struct gather gather;
	struct head *head;
	uint32_t wants;
	uint64_t deadline_ms;
	status_answer_fn *done;
	void *context;
};

/* A node that has finished would hide those below it, as a silent one does. */
static struct rank_set live_nodes(const struct head *head)
{
	const struct evidence *evidence = head_evidence(head);
	struct rank_set nodes = { 0 };

	for (dconn_node node = 0; node < evidence->layout->node_count; node++)
		if (evidence->nodes[node].state != NODE_LOST &&
		    !evidence_tasks_ended(evidence, node))
			ranges_append_one(&nodes, node);
	return nodes;
}

static void on_second_round(struct gather *gather)
{
	struct survey *survey = CONTAINER_OF(gather, struct survey, gather);
	json_t *answer = answer_create(survey->head->plan->step_name, &gather->status,
				       head_evidence(survey->head), survey->wants & WANT_STACKS);

	survey->done(survey->head, survey->context, answer);
	json_decref(answer);
	status_free(&gather->status);
	free(survey);
}

static void on_first_round(struct gather *gather)
{
	struct survey *survey = CONTAINER_OF(gather, struct survey, gather);
	const uint32_t stacks = survey->wants & (WANT_STACKS | WANT_FULL_STACKS);
	const uint32_t left_ms = clock_ms_until(survey->deadline_ms);
	const uint32_t limit_ms =
		stacks & WANT_STACKS ? left_ms : MIN(left_ms, LIMIT_GATHER_AGAIN_MS);
	struct rank_set missing = live_nodes(survey->head);

	ranges_remove(&missing, &gather->status.nodes);
	gather->done = on_second_round;
	gather->unfinished = 1;
	gather_ask(gather, &missing, DCONN_MAX_NODES,
		   (struct status_question){ WANT_STATES | stacks, limit_ms });
	if (stacks & WANT_STACKS)
		gather_ask(gather, &gather->status.nodes, GATHER_FANOUT,
			   (struct status_question){ stacks, limit_ms });
	rank_set_free(&missing);
	gather_finish_one(gather);
}

void status_ask(struct head *head, struct status_question question, status_answer_fn *done,
		void *context)
{
	const uint32_t limit_ms = MIN(question.limit_ms, LIMIT_ANSWER_MS);
	struct survey *survey = NEW(
		struct survey, { &head->rpc, head->plan->layout, on_first_round, .unfinished = 1 },
		head, question.wants, clock_ms() + limit_ms, done, context);
	struct rank_set nodes = live_nodes(head);

	gather_ask(&survey->gather, &nodes, GATHER_FANOUT,
		   (struct status_question){ WANT_STATES, MIN(limit_ms / 2, LIMIT_GATHER_MS) });
	rank_set_free(&nodes);
	gather_finish_one(&survey->gather);
}

static void reply(struct head *head, void *context, json_t *answer)
{
	struct rpc_sender *from = context;
	char *text = must(json_dumps(answer, JSON_COMPACT));
	struct writer body = { 0 };

	write_text(&body, text);
	rpc_reply(&head->rpc, *from, RPC_OK, &body);
	free(text);
	free(from);
}

void status_serve(struct head *head, struct rpc_sender from, struct reader *body)
{
	const struct status_question question = status_question_read(body);

	if (reader_done(body))
		status_ask(head, question, reply, must_copy(&from, sizeof(from)));
	else
		rpc_reply(&head->rpc, from, RPC_MALFORMED, NULL);
}
