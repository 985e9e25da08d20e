#include "errmgr/fact.h"

enum field {
	FIELD_PROGRESS = 1 << 0,
	FIELD_EXIT = 1 << 1,
	FIELD_WAIT = 1 << 2,
	FIELD_RANKS = 1 << 3,
	FIELD_SUBJECT = 1 << 4,
	FIELD_TIMES = 1 << 5,
	FIELD_WHY = 1 << 6,
	FIELD_ENDING = 1 << 7,
};

static const unsigned fields_of[FACT_FIRST_LOCAL] = {
	[FACT_PROGRESS] = FIELD_PROGRESS,
	[FACT_UNSTARTED] = FIELD_RANKS,
	[FACT_HELD_UP] = FIELD_RANKS,
	[FACT_EXIT] = FIELD_EXIT,
	[FACT_WAIT] = FIELD_WAIT | FIELD_RANKS,
	[FACT_WAIT_OVER] = FIELD_WAIT,
	[FACT_FENCES_DONE] = FIELD_WAIT,
	[FACT_UNREACHABLE] = FIELD_SUBJECT | FIELD_WHY,
	[FACT_SILENCE] = FIELD_SUBJECT | FIELD_TIMES,
	[FACT_AWAITED] = FIELD_RANKS | FIELD_TIMES,
	[FACT_FAULT] = FIELD_ENDING,
	[FACT_LOSS] = FIELD_SUBJECT | FIELD_ENDING,
};

void fact_write(const struct fact *fact, struct writer *writer)
{
	const unsigned fields = fields_of[fact->kind];

	write_u32(writer, fact->kind);
	if (fields & FIELD_PROGRESS) {
		write_u32(writer, fact->progress.started);
		write_u32(writer, fact->progress.active);
		write_u32(writer, fact->progress.finalized);
		write_u32(writer, fact->progress.protocol);
		write_u8(writer, fact->progress.is_listening);
	}
	if (fields & FIELD_EXIT) {
		write_u32(writer, fact->exit.rank);
		write_u32(writer, fact->exit.phase);
		write_u32(writer, (uint32_t)fact->exit.status);
		write_u8(writer, fact->exit.signalled);
		write_u8(writer, fact->exit.task_runs);
		write_u32(writer, fact->exit.age_ms);
	}
	if (fields & FIELD_WAIT) {
		write_u32(writer, fact->wait.id);
		write_u32(writer, fact->wait.kind);
		write_raw(writer, &fact->wait.group, sizeof(fact->wait.group));
		write_u64(writer, fact->wait.generation);
		write_u8(writer, fact->wait.is_broken);
	}
	if (fields & FIELD_RANKS)
		rank_set_write(&fact->ranks, writer);
	if (fields & FIELD_SUBJECT) {
		write_u8(writer, fact->is_node);
		write_u32(writer, fact->subject);
	}
	if (fields & FIELD_TIMES) {
		write_u32(writer, fact->silent_ms);
		write_u32(writer, fact->limit_ms);
	}
	if (fields & FIELD_WHY)
		write_text(writer, fact->why);
	if (fields & FIELD_ENDING)
		ending_write(fact->ending, writer);
}

bool fact_read(struct fact *fact, struct ending *ending, struct reader *reader,
	       const struct layout *layout)
{
	const enum fact_kind kind = read_below(reader, FACT_FIRST_LOCAL);
	const unsigned fields = fields_of[kind];

	*fact = (struct fact){ .kind = kind, .ending = ending };
	if (fields & FIELD_PROGRESS) {
		fact->progress.started = read_u32(reader);
		fact->progress.active = read_u32(reader);
		fact->progress.finalized = read_u32(reader);
		fact->progress.protocol = read_below(reader, PROTOCOLS);
		fact->progress.is_listening = read_u8(reader) != 0;
	}
	if (fields & FIELD_EXIT) {
		fact->exit.rank = read_below(reader, layout->rank_count);
		fact->exit.phase = read_below(reader, RANK_PHASES);
		fact->exit.status = (int)read_u32(reader);
		fact->exit.signalled = read_u8(reader) != 0;
		fact->exit.task_runs = read_u8(reader) != 0;
		fact->exit.age_ms = read_u32(reader);
	}
	if (fields & FIELD_WAIT) {
		fact->wait.id = read_u32(reader);
		fact->wait.kind = read_below(reader, WAIT_KINDS);
		read_raw(reader, &fact->wait.group, sizeof(fact->wait.group));
		fact->wait.generation = read_u64(reader);
		fact->wait.is_broken = read_u8(reader);
	}
	if (fields & FIELD_RANKS)
		rank_set_read(&fact->ranks, reader, layout->rank_count);
	if (fields & FIELD_SUBJECT) {
		fact->is_node = read_u8(reader) || kind != FACT_LOSS;
		fact->subject =
			read_below(reader, fact->is_node ? layout->node_count : layout->rank_count);
	}
	if (fields & FIELD_TIMES) {
		fact->silent_ms = read_u32(reader);
		fact->limit_ms = read_u32(reader);
	}
	if (fields & FIELD_WHY)
		fact->why = read_text(reader);
	if (fields & FIELD_ENDING)
		*ending = ending_read(reader);
	return !reader->failed;
}
