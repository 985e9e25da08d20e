/* The trials, as rank 0 runs them. Its own candidate is the lowest, and so the one that leads. */
#include <signal.h>
#include <stdlib.h>

#include <dconn/log.h>

#include "cmd/bench/failover/keeper.h"
#include "cmd/bench/report.h"
#include "cmd/bench/samples.h"
#include "cmd/bench/star.h"
#include "cmd/bench/world.h"

/* A new log's first commits make its links, and fetch its keys. */
#define COLD_ENTRIES 50
#define NO_FAULT 0

/* What the star's thread writes here, the main thread reads once it has been posted. */
static struct {
	sem_t arrived[LETTER_KINDS];
	char backend[32];
	struct writer ledgers[DCONN_MAX_CANDIDATES];
	atomic_bool awaits_commit;
	uint64_t commit_ns;
} director;

static uint32_t candidates(void)
{
	return world.size < DCONN_MAX_CANDIDATES ? world.size : DCONN_MAX_CANDIDATES;
}

/* An entry that the first leader has seen was committed before the fault. */
static bool take_commit(uint32_t index)
{
	if (!director.awaits_commit || index < keeper_ledger()->count)
		return false;
	director.commit_ns = clock_ns();
	director.awaits_commit = false;
	return true;
}

static void take_letter(enum letter_kind kind, struct reader *letter)
{
	if (kind == LETTER_FAILED)
		world_fail("%s", read_text(letter));
	if (kind == LETTER_COMMITTED && !take_commit(read_u32(letter)))
		return;
	if (kind == LETTER_LOADED)
		text_format(director.backend, sizeof(director.backend), "%s", read_text(letter));
	if (kind == LETTER_LEDGER) {
		const uint32_t rank = read_below(letter, candidates());

		write_raw(&director.ledgers[rank], letter->rest.data, letter->rest.size);
	}
	sem_post(&director.arrived[kind]);
}

static void on_letter(struct reader *letter)
{
	const enum letter_kind kind = read_below(letter, LETTER_KINDS);

	if (letter->failed)
		world_fail("another rank does not run the same benchmark");
	if (kind >= LETTER_OPENED)
		take_letter(kind, letter);
	else
		keeper_on_letter(kind, letter);
}

void failover_start(void)
{
	for (size_t kind = 0; kind < COUNT_OF(director.arrived); kind++)
		sem_init(&director.arrived[kind], 0, 0);
	star_open(on_letter);
}

static void tell_all(enum letter_kind kind)
{
	for (uint32_t rank = 0; rank < candidates(); rank++) {
		struct writer letter = letter_begin(kind);

		if (kind == LETTER_SPAWN)
			write_u32(&letter, candidates());
		star_send(rank, &letter);
	}
}

static void await(enum letter_kind kind, uint32_t count, const char *what)
{
	while (count--)
		world_await(&director.arrived[kind], 0, what);
}

static void begin_trial(void)
{
	tell_all(LETTER_SPAWN);
	await(LETTER_OPENED, candidates(), "word from a candidate");
	tell_all(LETTER_START);
	await(LETTER_LOADED, candidates(), "run of commits on every candidate");
	report_backend(director.backend);
}

/* Each ledger ends with the last entry, unless its candidate was killed before. */
static void check_ledger(uint32_t rank, bool killed)
{
	const struct bytes own = writer_bytes(&director.ledgers[rank]);
	const struct bytes model = writer_bytes(&director.ledgers[candidates() - 1]);

	if (!own.data || !model.data)
		world_fail("out of memory");
	for (size_t at = 0; at < own.size && at < model.size; at++)
		if (own.data[at] != model.data[at])
			world_fail("entry %zu of the log differs between ranks %u and %u",
				   at / sizeof(uint64_t), rank, candidates() - 1);
	if (own.size > model.size || (own.size < model.size && !killed))
		world_fail("an entry of the log was lost: rank %u has %zu, and rank %u has %zu",
			   rank, own.size / sizeof(uint64_t), candidates() - 1,
			   model.size / sizeof(uint64_t));
}

static void end_trial(bool leader_killed)
{
	tell_all(LETTER_FINISH);
	await(LETTER_FINISHED, candidates() - leader_killed, "last entry on every candidate");
	tell_all(LETTER_COLLECT);
	await(LETTER_LEDGER, candidates(), "ledger from a rank");
	for (uint32_t rank = 0; rank < candidates(); rank++)
		check_ledger(rank, rank == 0 && leader_killed);
	for (uint32_t rank = 0; rank < candidates(); rank++)
		writer_free(&director.ledgers[rank]);
}

/* On a busy machine the lead may have passed already, and there is then nothing to time. */
static void strike(int signal, struct samples *samples)
{
	const uint64_t start_ns = clock_ns();

	director.awaits_commit = true;
	keeper_signal(signal);
	await(LETTER_COMMITTED, 1, "commit by a new leader");
	if (keeper_ledger()->leading)
		samples_add_span(samples, start_ns, director.commit_ns - start_ns);
	if (signal == SIGSTOP)
		keeper_signal(SIGCONT);
}

static void run_trial(int signal, struct samples *samples)
{
	begin_trial();
	if (signal != NO_FAULT)
		strike(signal, samples);
	end_trial(signal == SIGKILL);
	for (size_t i = COLD_ENTRIES; signal == NO_FAULT && i < LOAD_ENTRIES; i++)
		samples_add_span(samples, clock_ns(), keeper_ledger()->commit_ns[i]);
}

static void measure(const struct plan *plan, int signal)
{
	struct samples samples;

	if (world.rank != 0)
		return;
	samples_start(&samples, plan);
	while (!samples_suffice(&samples))
		run_trial(signal, &samples);
	report_row(json_pack("{si si si}", "candidates", (int)candidates(), "bytes", ENTRY_SIZE,
			     "round_ms", ROUND_MS),
		   samples_describe(&samples));
	samples_free(&samples);
}

static void measure_commit(const struct plan *plan)
{
	measure(plan, NO_FAULT);
}

static void measure_crash(const struct plan *plan)
{
	measure(plan, SIGKILL);
}

static void measure_stop(const struct plan *plan)
{
	measure(plan, SIGSTOP);
}

const struct section failover_sections[] = {
	{ "commit", "Time from an append to its commit, one at a time", measure_commit },
	{ "crash", "Time from killing the leader to the next commit", measure_crash },
	{ "stop", "Time from stopping the leader to the next commit", measure_stop },
	{ 0 },
};
