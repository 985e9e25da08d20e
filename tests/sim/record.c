#include "record.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "agenda.h"
#include "random.h"

static const char *const tally_names[TALLIES] = {
	[TALLY_LARGEST_RUNS] = "runs on 64 nodes",
	[TALLY_RESETS] = "links reset",
	[TALLY_MUTED_LINKS] = "links gone silent",
	[TALLY_DAMAGED_FRAMES] = "frames damaged",
	[TALLY_SLOW_SPELLS] = "spells of delay",
	[TALLY_PARTITIONS] = "partitions",
	[TALLY_ONE_WAY_PARTITIONS] = "one-way partitions",
	[TALLY_REFUSED_DIALS] = "dials refused",
	[TALLY_PAUSES] = "pauses",
	[TALLY_KILLED] = "nodes killed",
	[TALLY_VANISHED] = "nodes vanished",
	[TALLY_TWO_SIDED_FRAMES] = "frames on two-sided links",
	[TALLY_ONE_SIDED_FRAMES] = "frames on one-sided links",
	[TALLY_NATIVE_ACCESSES] = "native accesses",
	[TALLY_STOPPED_ACCESSES] = "native accesses with a dead key",
	[TALLY_FALLBACKS] = "fallbacks to another backend",
	[TALLY_RELAYS] = "fallbacks to the relay",
	[TALLY_UNREACHABLE] = "peers given up",
	[TALLY_MESSAGES] = "messages delivered",
	[TALLY_FLUSHES] = "flushes",
	[TALLY_GROUP_BARRIERS] = "group barriers left",
	[TALLY_EXCHANGES] = "exchanges left",
	[TALLY_RECOVERIES] = "the same, after a time-out",
	[TALLY_ALLGATHERS] = "allgathers left",
	[TALLY_MEMORY_BARRIERS] = "memory barriers left",
	[TALLY_POISONED] = "collectives that failed with cause",
	[TALLY_ACCESSES] = "reads and writes",
	[TALLY_DENIED_WRITES] = "writes denied",
	[TALLY_HEALTHY_ROUNDS] = "rounds of watching a healthy node",
	[TALLY_ROUNDS_AFTER_PAUSE] = "the same, after a pause of the watcher",
	[TALLY_SILENT_ROUNDS] = "rounds of long silence",
	[TALLY_COMMITS] = "entries committed",
	[TALLY_LEADER_CHANGES] = "changes of leader",
	[TALLY_DEPOSED_APPENDS] = "appends of a deposed leader",
	[TALLY_FULL_LOGS] = "appends to a full log",
	[TALLY_LOG_STOPS] = "logs stopped and started",
	[TALLY_AGREEMENTS] = "logs on which the survivors agreed",
};

uint64_t tallies[TALLIES];
bool tracing;
static uint64_t hash;

bool tallies_print(void)
{
	bool all = true;

	for (enum tally tally = 0; tally < TALLIES; tally++) {
		printf("%12" PRIu64 "  %s\n", tallies[tally], tally_names[tally]);
		all &= tallies[tally] > 0;
	}
	return all;
}

void record_number(uint64_t number)
{
	hash = mix(hash, number);
}

void record_bytes(const uint8_t *bytes, size_t size)
{
	record_number(crc32_iscsi((uint8_t *)bytes, (int)size, 0));
}

uint64_t record_take_hash(void)
{
	const uint64_t taken = hash;

	hash = 0;
	return taken;
}

PRINTF_LIKE(2, 0) static void print_line(const char *prefix, const char *format, va_list arguments)
{
	printf("%3" PRIu64 ".%06" PRIu64 " %s", now() / SECOND, now() % SECOND / MICROSECOND,
	       prefix);
	vprintf(format, arguments);
	putchar('\n');
}

void trace_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("", format, arguments);
	va_end(arguments);
}

/* With no exit handlers: a leak check would list all that the run still holds. */
void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("FAILED: ", format, arguments);
	va_end(arguments);
	fflush(stdout);
	_Exit(EXIT_FAILURE);
}

void check_ok(dconn_status status, const char *call)
{
	CHECK(status == DCONN_OK, "%s: %s", call, dconn_status_text(status));
}
