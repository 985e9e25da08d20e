#include "agent/codec/entries.h"

#include <pmix.h>

#include "agent/codec/packing.h"
#include "util/must.h"

void entries_add(struct writer *list, const char *key, const pmix_value_t *value)
{
	write_text(list, key);
	list->failed |= packing_write(list, value, 1, PMIX_VALUE) != PMIX_SUCCESS;
}

void entries_add_info(struct writer *list, struct info_list info)
{
	pmix_data_array_t array = info_list_finish(info);
	const pmix_info_t *items = array.array;

	for (size_t i = 0; i < array.size; i++)
		entries_add(list, items[i].key, &items[i].value);
	info_array_free(&array);
}

void entries_add_entry(struct writer *list, struct entry entry)
{
	write_text(list, entry.key);
	write_bytes(list, entry.value);
}

void entries_add_packed(struct writer *list, struct message *message)
{
	while (message->reader.rest.size && !message->reader.failed) {
		pmix_value_t value = { 0 };
		char *key = message_read_key_value(message, &value);

		if (!message->reader.failed)
			entries_add(list, key, &value);
		PMIX_VALUE_DESTRUCT(&value);
		free(key);
	}
}

bool entries_next(struct reader *list, struct entry *entry)
{
	if (!list->rest.size)
		return false;
	entry->key = read_text(list);
	entry->value = read_bytes(list);
	return !list->failed && entry->value.size;
}

bool entries_have(struct bytes list, const char *key)
{
	struct reader reader = reader_of(list);
	struct entry entry;

	while (entries_next(&reader, &entry))
		if (strcmp(entry.key, key) == 0)
			return true;
	return false;
}

/* Such a value is an array of infos, of which the first has the key. */
static bool qualifies(struct bytes packed, const char *key)
{
	pmix_value_t value = { 0 };
	bool is_for_key = packing_read(packed, &value, 1, PMIX_VALUE) == PMIX_SUCCESS &&
			  value.type == PMIX_DATA_ARRAY && value.data.darray;

	is_for_key = is_for_key && value.data.darray->type == PMIX_INFO &&
		     value.data.darray->size &&
		     strcmp(((const pmix_info_t *)value.data.darray->array)->key, key) == 0;
	PMIX_VALUE_DESTRUCT(&value);
	return is_for_key;
}

bool entries_have_qualified(struct bytes list, const char *key)
{
	struct reader reader = reader_of(list);
	struct entry entry;

	while (entries_next(&reader, &entry))
		if (strcmp(entry.key, PMIX_QUALIFIED_VALUE) == 0 && qualifies(entry.value, key))
			return true;
	return false;
}

/* Moves the reader past the entry. */
static bool skip_past(struct reader *list, struct entry wanted)
{
	struct entry entry;

	while (entries_next(list, &entry))
		if (strcmp(entry.key, wanted.key) == 0 && entry.value.size == wanted.value.size &&
		    memcmp(entry.value.data, wanted.value.data, entry.value.size) == 0)
			return true;
	return false;
}

/* A client commits its keys in the same order each time, so one pass is nearly always enough. */
bool entries_include(struct bytes list, struct bytes old)
{
	struct reader wanted = reader_of(old), rest = reader_of(list);
	struct entry entry;

	while (entries_next(&wanted, &entry)) {
		if (skip_past(&rest, entry))
			continue;
		rest = reader_of(list);
		if (!skip_past(&rest, entry))
			return false;
	}
	return true;
}

static bool convert(struct writer *body, enum encoding encoding, struct bytes native)
{
	struct writer packed = { 0 };
	pmix_value_t value = { 0 };
	struct bytes bytes = { 0 };

	if (packing_read(native, &value, 1, PMIX_VALUE) == PMIX_SUCCESS) {
		message_write_as(&packed, encoding, &value, 1, PMIX_VALUE);
		bytes = writer_bytes(&packed);
		write_raw(body, bytes.data, bytes.size);
	}
	PMIX_VALUE_DESTRUCT(&value);
	writer_free(&packed);
	return bytes.size != 0;
}

bool entry_pack_value(struct writer *body, enum encoding encoding, struct entry entry)
{
	if (encoding != ENCODING_NATIVE)
		return convert(body, encoding, entry.value);
	write_raw(body, entry.value.data, entry.value.size);
	return true;
}

void entries_pack(struct writer *body, enum encoding encoding, struct bytes list)
{
	struct reader reader = reader_of(list);
	struct entry entry;

	while (entries_next(&reader, &entry)) {
		struct writer converted = { 0 };

		if (encoding == ENCODING_NATIVE)
			message_write_key_value(body, encoding, entry.key, entry.value);
		else if (convert(&converted, encoding, entry.value))
			message_write_key_value(body, encoding, entry.key, must_write(&converted));
		writer_free(&converted);
	}
}

void entries_pack_block(struct writer *body, enum encoding encoding, const pmix_proc_t *proc,
			struct bytes list)
{
	struct writer block = { 0 };
	struct bytes bytes;

	message_write_as(&block, encoding, proc, 1, PMIX_PROC);
	entries_pack(&block, encoding, list);
	bytes = must_write(&block);
	message_write_as(body, encoding, &(pmix_byte_object_t){ (char *)bytes.data, bytes.size }, 1,
			 PMIX_BYTE_OBJECT);
	writer_free(&block);
}
