#include "status/gather.h"

#include <sys/param.h>

#include "config/limits.h"
#include "rpc/topics.h"
#include "util/macros.h"
#include "util/must.h"

struct served {
	struct gather gather;
	struct rpc_sender from;
};

void status_question_write(struct status_question question, struct writer *writer)
{
	write_u32(writer, question.wants);
	write_u32(writer, question.limit_ms);
}

struct status_question status_question_read(struct reader *reader)
{
	struct status_question question;

	question.wants = read_u32(reader);
	question.limit_ms = read_u32(reader);
	return question;
}

void gather_finish_one(struct gather *gather)
{
	if (--gather->unfinished)
		return;
	status_sort(&gather->status);
	gather->done(gather);
}

static void on_reply(void *context, enum rpc_status status, struct reader *body)
{
	struct gather *gather = context;

	if (status == RPC_OK)
		status_read(&gather->status, body, gather->layout);
	gather_finish_one(gather);
}

/* Frees the part. */
static void ask_part(struct gather *gather, struct rank_set *part, struct status_question question)
{
	const struct rpc_address first = { gather->rpc->self.step, part->runs[0].first };
	const unsigned timeout_ms = MAX(question.limit_ms, 1);
	struct writer body = { 0 };

	question.limit_ms -= MIN(question.limit_ms, LIMIT_GATHER_LEVEL_MS);
	status_question_write(question, &body);
	rank_set_write(part, &body);
	rank_set_free(part);
	gather->unfinished++;
	rpc_call(gather->rpc, first, TOPIC_STATUS, &body, timeout_ms, on_reply, gather);
}

void gather_ask(struct gather *gather, const struct rank_set *nodes, uint32_t fanout,
		struct status_question question)
{
	const uint32_t part_size = howmany(rank_set_size(nodes), fanout);
	struct rank_set part = { 0 };
	uint32_t taken = 0;

	for (uint32_t i = 0; i < nodes->run_count; i++) {
		for (dconn_node node = nodes->runs[i].first; node < nodes->runs[i].end; node++) {
			ranges_append_one(&part, node);
			if (++taken % part_size == 0)
				ask_part(gather, &part, question);
		}
	}
	if (part.run_count)
		ask_part(gather, &part, question);
}

static void reply(struct gather *gather)
{
	struct served *served = CONTAINER_OF(gather, struct served, gather);
	struct writer body = { 0 };

	status_write(&gather->status, &body);
	rpc_reply(gather->rpc, served->from, RPC_OK, &body);
	status_free(&gather->status);
	free(served);
}

void gather_serve(struct rpc *rpc, const struct layout *layout, describe_fn *describe,
		  struct rpc_sender from, struct reader *body)
{
	const struct status_question question = status_question_read(body);
	struct rank_set nodes;

	rank_set_read(&nodes, body, layout->node_count);
	if (reader_done(body)) {
		struct served *served =
			NEW(struct served, { rpc, layout, reply, .unfinished = 1 }, from);

		ranges_append_one(&served->gather.status.nodes, rpc->self.node);
		ranges_remove(&nodes, &served->gather.status.nodes);
		gather_ask(&served->gather, &nodes, GATHER_FANOUT, question);
		describe(&served->gather, question);
	} else {
		rpc_reply(rpc, from, RPC_MALFORMED, NULL);
	}
	rank_set_free(&nodes);
}
