#include "rpc/name_call.h"

void name_call_write(const struct name_call *call, struct writer *writer)
{
	write_u32(writer, call->verb);
	write_text(writer, call->caller.nspace);
	write_u32(writer, call->caller.rank);
	write_text(writer, call->caller.host);
	write_u32(writer, call->range);
	write_u32(writer, call->life);
	write_u32(writer, call->awaited);
	write_u32(writer, call->timeout_ms);
	write_bytes(writer, call->items);
}

static bool are_whole(struct bytes items)
{
	struct reader reader = reader_of(items);
	struct name_item item;

	while (name_item_next(&reader, &item))
		continue;
	return reader_done(&reader);
}

struct name_call name_call_read(struct reader *reader)
{
	struct name_call call = { 0 };

	call.verb = read_below(reader, NAME_VERBS);
	call.caller.nspace = read_text(reader);
	call.caller.rank = read_u32(reader);
	call.caller.host = read_text(reader);
	call.range = read_below(reader, NAME_RANGES);
	call.life = read_below(reader, NAME_LIVES);
	call.awaited = read_u32(reader);
	call.timeout_ms = read_u32(reader);
	call.items = read_bytes(reader);
	reader->failed |= !are_whole(call.items);
	return call;
}

void name_item_write(struct name_item item, struct writer *writer)
{
	write_text(writer, item.key);
	write_bytes(writer, item.value);
}

bool name_item_next(struct reader *items, struct name_item *item)
{
	if (!items->rest.size)
		return false;
	item->key = read_text(items);
	item->value = read_bytes(items);
	return !items->failed;
}

void name_found_write(const struct name_found *found, struct writer *writer)
{
	name_item_write(found->item, writer);
	write_text(writer, found->nspace);
	write_u32(writer, found->rank);
}

bool name_found_next(struct reader *reader, struct name_found *found)
{
	if (!name_item_next(reader, &found->item))
		return false;
	found->nspace = read_text(reader);
	found->rank = read_u32(reader);
	return !reader->failed;
}
