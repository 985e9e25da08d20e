#include "agent/filter/fixed_width.h"

#include "util/text.h"

static pmix_data_type_t read_type(struct reader *reader)
{
	uint16_t type;

	read_raw(reader, &type, sizeof(type));
	return be16toh(type);
}

/* A type whose width depends on the machine is followed by the one that it has there. */
static bool read_integer(struct reader *reader, pmix_data_type_t type, int64_t *integer)
{
	if (type == PMIX_INT || type == PMIX_UINT || type == PMIX_SIZE)
		type = read_type(reader);
	if (type == PMIX_INT32)
		*integer = (int32_t)read_u32(reader);
	else if (type == PMIX_UINT32)
		*integer = read_u32(reader);
	else if (type == PMIX_INT64 || type == PMIX_UINT64)
		*integer = (int64_t)read_u64(reader);
	else
		return false;
	return true;
}

static void read_name(struct reader *reader, char *name, size_t size)
{
	const struct bytes text = read_bytes(reader);

	if (text.size)
		text_format(name, size, "%.*s", (int)text.size, (const char *)text.data);
}

static void read_procs(struct reader *reader, pmix_proc_t procs[], size_t count)
{
	for (size_t i = 0; i < count; i++) {
		read_name(reader, procs[i].nspace, sizeof(procs[i].nspace));
		procs[i].rank = read_u32(reader);
	}
}

/* False if the value's length is not known, so that nothing after it can be read. */
static bool read_info(struct reader *reader, pmix_info_t *info)
{
	pmix_data_type_t type;

	read_name(reader, info->key, sizeof(info->key));
	info->flags = read_u32(reader);
	type = read_type(reader);
	if (type == PMIX_BOOL)
		info->value = (pmix_value_t){ PMIX_BOOL, .data.flag = read_u8(reader) };
	else if (type == PMIX_STRING)
		read_bytes(reader);
	else if (read_integer(reader, type, &info->value.data.int64))
		info->value.type = PMIX_INT64;
	else
		return type == PMIX_UNDEF;
	return true;
}

void fixed_width_unpack(struct reader *reader, void *objects, size_t count, pmix_data_type_t type)
{
	int64_t size = 0;

	reader->failed |= read_u32(reader) != count;
	if (type == PMIX_COMMAND) {
		*(uint8_t *)objects = read_u8(reader);
	} else if (type == PMIX_STATUS) {
		*(pmix_status_t *)objects = (pmix_status_t)read_u32(reader);
	} else if (type == PMIX_SIZE && read_integer(reader, type, &size)) {
		*(size_t *)objects = (size_t)size;
	} else if (type == PMIX_PROC) {
		read_procs(reader, objects, count);
	} else if (type == PMIX_INFO) {
		for (pmix_info_t *info = objects; count-- && read_info(reader, info);)
			info++;
	} else {
		reader->failed = true;
	}
}

void fixed_width_write_status(struct writer *body, pmix_status_t status)
{
	write_u32(body, 1);
	write_u32(body, (uint32_t)status);
}
