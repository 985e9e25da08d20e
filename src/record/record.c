#include "record/record.h"

#include "util/text.h"

const char *step_result_name(enum step_result result)
{
	static const char *const names[STEP_RESULTS] = {
		[RESULT_UNKNOWN] = "unknown",
		[RESULT_COMPLETED] = "completed",
		[RESULT_SURVIVED] = "survived",
		[RESULT_FAILED] = "failed",
		[RESULT_CANCELLED] = "cancelled",
		[RESULT_ABORTED] = "aborted",
		[RESULT_RANK_LOST] = "rank_lost",
		[RESULT_NODE_LOST] = "node_lost",
		[RESULT_UNREACHABLE] = "unreachable",
		[RESULT_FAULT] = "fault",
		[RESULT_LAUNCHER_LOST] = "launcher_lost",
		[RESULT_TIME_LIMIT] = "time_limit",
	};

	return names[result];
}

enum step_result step_result_of(enum ending_kind kind)
{
	switch (kind) {
	case ENDING_ABORT:
		return RESULT_ABORTED;
	case ENDING_RANK:
		return RESULT_RANK_LOST;
	case ENDING_LINK:
		return RESULT_UNREACHABLE;
	default:
		return RESULT_FAULT;
	}
}

void step_record_write(const struct step_record *record, struct writer *writer)
{
	write_u32(writer, record->draft);
	write_u8(writer, record->is_used);
	client_kinds_write(&record->clients, writer);
	for (size_t i = 0; i < MAX_BACKENDS; i++) {
		write_text(writer, record->backends[i].name);
		write_u64(writer, record->backends[i].connections);
	}
	for (size_t i = 0; i < MAX_FALLBACK_NODES; i++) {
		write_u32(writer, record->fallbacks[i].node);
		write_u32(writer, record->fallbacks[i].count);
	}
	write_u64(writer, record->startup_us);
	for (size_t i = 0; i < STARTUP_STAGES; i++) {
		write_u8(writer, record->stages[i].is_known);
		write_u64(writer, record->stages[i].longest_us);
	}
	write_u8(writer, record->has_slowest);
	write_u32(writer, record->slowest);
	write_u64(writer, record->lag_us);
	write_u32(writer, record->result);
	write_u8(writer, record->status);
}

struct step_record step_record_read(struct reader *reader, uint32_t node_count)
{
	struct step_record record = { .draft = read_below(reader, RECORD_DRAFTS) };

	record.is_used = read_u8(reader);
	record.clients = client_kinds_read(reader);
	for (size_t i = 0; i < MAX_BACKENDS; i++) {
		text_format(record.backends[i].name, BACKEND_NAME_SIZE, "%s", read_text(reader));
		record.backends[i].connections = read_u64(reader);
	}
	for (size_t i = 0; i < MAX_FALLBACK_NODES; i++) {
		record.fallbacks[i].node = read_below(reader, node_count);
		record.fallbacks[i].count = read_u32(reader);
	}
	record.startup_us = read_u64(reader);
	for (size_t i = 0; i < STARTUP_STAGES; i++) {
		record.stages[i].is_known = read_u8(reader);
		record.stages[i].longest_us = read_u64(reader);
	}
	record.has_slowest = read_u8(reader);
	record.slowest = read_below(reader, node_count);
	record.lag_us = read_u64(reader);
	record.result = read_below(reader, STEP_RESULTS);
	record.status = read_u8(reader);
	return record;
}
