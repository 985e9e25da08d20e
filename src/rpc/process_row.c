#include "rpc/process_row.h"

void process_row_write(const struct process_row *row, struct writer *writer)
{
	write_u32(writer, row->rank);
	write_u32(writer, row->state);
	write_text(writer, row->host);
	write_u32(writer, row->pid);
	write_text(writer, row->program);
}

bool process_row_next(struct reader *reader, struct process_row *row)
{
	if (!reader->rest.size)
		return false;
	row->rank = read_u32(reader);
	row->state = read_below(reader, PROCESS_STATES);
	row->host = read_text(reader);
	row->pid = read_u32(reader);
	row->program = read_text(reader);
	return !reader->failed;
}
