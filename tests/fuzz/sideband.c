/* The fuzzer of what the head, the agents and the monitors say to each other. */
#include "rpc/sideband.h"

#include <dconn/log.h>

#include "common/layouts.h"
#include "job/ending.h"
#include "parts.h"
#include "rpc/docket.h"

#define RANKS 16

/* Each body by itself. The first byte picks a codec. */

static void recode_exit(struct reader *reader, struct writer *writer)
{
	const struct rank_exit exit = rank_exit_read(reader, RANKS);

	require(exit.rank < RANKS && exit.phase < RANK_PHASES);
	rank_exit_write(&exit, writer);
}

static void recode_progress(struct reader *reader, struct writer *writer)
{
	const struct progress progress = progress_read(reader);

	progress_write(&progress, writer);
}

static void recode_wait_name(struct reader *reader, struct writer *writer)
{
	const struct wait_name name = wait_name_read(reader);

	wait_name_write(&name, writer);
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

static void recode_decision(struct reader *reader, struct writer *writer)
{
	struct layout layout = layout_finished(2, RANKS);
	const size_t before = writer_bytes(writer).size;
	struct decision decision;

	decision_read(&decision, reader, &layout);
	decision_write(&decision, writer);
	require(writer_bytes(writer).size - before <= DCONN_MAX_ENTRY);
	layout_free(&layout);
}

static void (*const codecs[])(struct reader *reader, struct writer *writer) = {
	recode_exit,    recode_progress, recode_wait_name,
	recode_timings, recode_ending,   recode_decision,
};

static bool recode_body(struct bytes input, struct writer *output)
{
	struct reader reader = reader_of(input);
	const uint8_t codec = read_u8(&reader);

	write_u8(output, codec);
	codecs[codec % COUNT_OF(codecs)](&reader, output);
	return reader_done(&reader);
}

static void run_body(struct bytes input)
{
	require_round_trip(recode_body, input);
}

/* A reader that has failed gives zeroes and empty texts, of which the writer makes a valid body. */
static void sow_bodies(void)
{
	for (size_t codec = 0; codec < COUNT_OF(codecs); codec++) {
		struct writer seed = { 0 };

		recode_body(BYTES((uint8_t)codec), &seed);
		sow(&seed);
	}
}

const char fuzzer_name[] = "sideband";
const struct part *const fuzzer_parts[MOST_PARTS] = {
	&sideband_head,
	&(const struct part){ .run = run_body, .make_seeds = sow_bodies },
	&sideband_monitor,
	&sideband_agent,
};
