/* What a run leaves behind: its hash, its trace, its counts, and the first check that failed. */
#ifndef DCONN_SIM_RECORD_H
#define DCONN_SIM_RECORD_H

#include <stdbool.h>
#include <stdint.h>

#include <dconn/dconn.h>

#include "util/macros.h"

enum tally {
	TALLY_LARGEST_RUNS,
	TALLY_RESETS,
	TALLY_MUTED_LINKS,
	TALLY_DAMAGED_FRAMES,
	TALLY_SLOW_SPELLS,
	TALLY_PARTITIONS,
	TALLY_ONE_WAY_PARTITIONS,
	TALLY_REFUSED_DIALS,
	TALLY_PAUSES,
	TALLY_KILLED,
	TALLY_VANISHED,
	TALLY_TWO_SIDED_FRAMES,
	TALLY_ONE_SIDED_FRAMES,
	TALLY_NATIVE_ACCESSES,
	TALLY_STOPPED_ACCESSES,
	TALLY_FALLBACKS,
	TALLY_RELAYS,
	TALLY_UNREACHABLE,
	TALLY_MESSAGES,
	TALLY_FLUSHES,
	TALLY_GROUP_BARRIERS,
	TALLY_EXCHANGES,
	TALLY_RECOVERIES,
	TALLY_ALLGATHERS,
	TALLY_MEMORY_BARRIERS,
	TALLY_POISONED,
	TALLY_ACCESSES,
	TALLY_DENIED_WRITES,
	TALLY_HEALTHY_ROUNDS,
	TALLY_ROUNDS_AFTER_PAUSE,
	TALLY_SILENT_ROUNDS,
	TALLY_COMMITS,
	TALLY_LEADER_CHANGES,
	TALLY_DEPOSED_APPENDS,
	TALLY_FULL_LOGS,
	TALLY_LOG_STOPS,
	TALLY_AGREEMENTS,
	TALLIES,
};

/* Over all runs. */
extern uint64_t tallies[TALLIES];
extern bool tracing;

/* Prints the counts. Returns whether none is 0. */
bool tallies_print(void);

/* Adds to the hash, which record_take_hash() starts anew. */
void record_number(uint64_t number);
void record_bytes(const uint8_t *bytes, size_t size);
uint64_t record_take_hash(void);

/* A line of the trace. Its arguments are evaluated only if it is printed. */
#define TRACE(...) (tracing ? trace_line(__VA_ARGS__) : (void)0)
void trace_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* Ends the process. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
#define CHECK(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
#define CHECK_OK(call) check_ok(call, #call)
void check_ok(dconn_status status, const char *call);

#endif
