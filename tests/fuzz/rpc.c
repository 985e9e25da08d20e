/* The fuzzer of what the head, the agents and the monitors say to each other. */
#include "common/layouts.h"
#include "errmgr/fact.h"
#include "parts.h"
#include "record/line.h"
#include "rpc/message.h"
#include "rpc/timings.h"

#define NODES 2
#define RANKS 16

/* Each codec by itself. The first byte picks one. */

static void recode_message(struct reader *reader, struct writer *writer)
{
	struct rpc_message message;

	reader->failed |= !rpc_message_read(&message, reader->rest);
	reader->rest.size = 0;
	require(message.kind < RPC_KINDS && message.status < RPC_STATUSES);
	rpc_message_write(&message, writer);
}

static void recode_fact(struct reader *reader, struct writer *writer)
{
	struct layout layout = layout_finished(NODES, RANKS);
	struct ending ending;
	struct fact fact;

	fact_read(&fact, &ending, reader, &layout);
	require(fact.kind < FACT_FIRST_LOCAL && fact.subject < (fact.is_node ? NODES : RANKS));
	require(fact.exit.rank < RANKS && fact.exit.phase < RANK_PHASES);
	fact_write(&fact, writer);
	rank_set_free(&fact.ranks);
	layout_free(&layout);
}

static void recode_timings(struct reader *reader, struct writer *writer)
{
	const struct timings timings = timings_read(reader);

	timings_write(&timings, writer);
}

static void recode_ending(struct reader *reader, struct writer *writer)
{
	const struct ending ending = ending_read(reader);

	require(ending.status != 0 && ending.status <= ENDED_WITH_ZERO);
	ending_write(&ending, writer);
}

static void recode_record(struct reader *reader, struct writer *writer)
{
	struct job job = { "17.0", .layout = layout_finished(NODES, RANKS) };
	const struct step_record record = step_record_read(reader, NODES);
	char *line = record_line(&record, &job, 0, 0);

	require(strlen(line) <= RECORD_LINE_SIZE);
	for (const char *c = line; *c; c++)
		require(*c >= ' ' && *c <= '~');
	step_record_write(&record, writer);
	free(line);
	layout_free(&job.layout);
}

static void (*const codecs[])(struct reader *reader, struct writer *writer) = {
	recode_message, recode_fact, recode_timings, recode_ending, recode_record,
};

static bool recode(struct bytes input, struct writer *output)
{
	struct reader reader = reader_of(input);
	const uint8_t codec = read_u8(&reader);

	write_u8(output, codec);
	codecs[codec % COUNT_OF(codecs)](&reader, output);
	return reader_done(&reader);
}

static void run_codec(struct bytes input)
{
	require_round_trip(recode, input);
}

/* A reader that has failed gives zeroes and empty texts, of which the writer makes a valid body. */
static void sow_codecs(void)
{
	for (size_t codec = 0; codec < COUNT_OF(codecs); codec++) {
		struct writer seed = { 0 };

		recode(BYTES((uint8_t)codec), &seed);
		sow(&seed);
	}
}

const char fuzzer_name[] = "rpc";
const struct part *const fuzzer_parts[MOST_PARTS] = {
	&rpc_head,    &(const struct part){ .run = run_codec, .make_seeds = sow_codecs },
	&rpc_monitor, &rpc_agent,
	&rpc_errmgr,
};
