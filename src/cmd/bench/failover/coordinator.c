/* The trials, as rank 0 runs them. Its own candidate is the lowest, and so the one that leads. */
#include "cmd/bench/failover/coordinator.h"

#include <signal.h>
#include <stdlib.h>

#include <dconn/log.h>

#include "cmd/bench/common/report.h"
#include "cmd/bench/common/samples.h"
#include "cmd/bench/common/star.h"
#include "cmd/bench/common/world.h"
#include "cmd/bench/failover/supervisor.h"

/* A new log's first commits make its links, and fetch its keys. */
#define COLD_ENTRIES 50
#define NO_FAULT 0

/* The star's thread writes these, then posts to `arrived`. The main thread then reads them. */
static struct {
	sem_t arrived[MESSAGE_KINDS];
	char backend[32];
	struct writer histories[DCONN_MAX_CANDIDATES];
	atomic_bool awaits_commit;
	uint64_t commit_ns;
} coordinator;

static uint32_t candidates(void)
{
	return world.size < DCONN_MAX_CANDIDATES ? world.size : DCONN_MAX_CANDIDATES;
}

/* Ignores an entry that the first leader has seen, since that was committed before the fault. */
static bool take_commit(uint32_t index)
{
	if (!coordinator.awaits_commit || index < supervisor_history()->count)
		return false;
	coordinator.commit_ns = clock_ns();
	coordinator.awaits_commit = false;
	return true;
}

static void take_message(enum message_kind kind, struct reader *message)
{
	if (kind == MESSAGE_FAILED)
		world_fail("%s", read_text(message));
	if (kind == MESSAGE_COMMITTED && !take_commit(read_u32(message)))
		return;
	if (kind == MESSAGE_LOADED)
		text_format(coordinator.backend, sizeof(coordinator.backend), "%s",
			    read_text(message));
	if (kind == MESSAGE_HISTORY) {
		const uint32_t rank = read_below(message, candidates());

		write_raw(&coordinator.histories[rank], message->rest.data, message->rest.size);
	}
	sem_post(&coordinator.arrived[kind]);
}

static void on_message(struct reader *message)
{
	const enum message_kind kind = read_below(message, MESSAGE_KINDS);

	if (message->failed)
		world_fail("another rank does not run the same benchmark");
	if (kind >= MESSAGE_OPENED)
		take_message(kind, message);
	else
		supervisor_on_message(kind, message);
}

void failover_start(void)
{
	for (size_t kind = 0; kind < COUNT_OF(coordinator.arrived); kind++)
		sem_init(&coordinator.arrived[kind], 0, 0);
	star_open(on_message);
}

static void tell_all(enum message_kind kind)
{
	for (uint32_t rank = 0; rank < candidates(); rank++) {
		struct writer message = message_begin(kind);

		if (kind == MESSAGE_SPAWN)
			write_u32(&message, candidates());
		star_send(rank, &message);
	}
}

static void await(enum message_kind kind, uint32_t count, const char *what)
{
	while (count--)
		world_await(&coordinator.arrived[kind], 0, what);
}

static void begin_trial(void)
{
	tell_all(MESSAGE_SPAWN);
	await(MESSAGE_OPENED, candidates(), "word from a candidate");
	tell_all(MESSAGE_START);
	await(MESSAGE_LOADED, candidates(), "run of commits on every candidate");
	report_backend(coordinator.backend);
}

/* Each history ends with the last entry, unless its candidate was killed before. */
static void check_history(uint32_t rank, bool killed)
{
	const struct bytes own = writer_bytes(&coordinator.histories[rank]);
	const struct bytes model = writer_bytes(&coordinator.histories[candidates() - 1]);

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
	tell_all(MESSAGE_FINISH);
	await(MESSAGE_FINISHED, candidates() - leader_killed, "last entry on every candidate");
	tell_all(MESSAGE_COLLECT);
	await(MESSAGE_HISTORY, candidates(), "history from a rank");
	for (uint32_t rank = 0; rank < candidates(); rank++)
		check_history(rank, rank == 0 && leader_killed);
	for (uint32_t rank = 0; rank < candidates(); rank++)
		writer_free(&coordinator.histories[rank]);
}

/* On a busy machine the lead may have passed already, and there is then nothing to time. */
static void inject_fault(int signal, struct samples *samples)
{
	const uint64_t start_ns = clock_ns();

	coordinator.awaits_commit = true;
	supervisor_signal(signal);
	await(MESSAGE_COMMITTED, 1, "commit by a new leader");
	if (supervisor_history()->leading)
		samples_add_span(samples, start_ns, coordinator.commit_ns - start_ns);
	if (signal == SIGSTOP)
		supervisor_signal(SIGCONT);
}

static void run_trial(int signal, struct samples *samples)
{
	begin_trial();
	if (signal != NO_FAULT)
		inject_fault(signal, samples);
	end_trial(signal == SIGKILL);
	for (size_t i = COLD_ENTRIES; signal == NO_FAULT && i < LOAD_ENTRIES; i++)
		samples_add_span(samples, clock_ns(), supervisor_history()->commit_ns[i]);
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
