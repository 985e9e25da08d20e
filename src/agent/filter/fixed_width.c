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

void fixed_width_write_proc(struct writer *body, const pmix_proc_t *proc)
{
	write_u32(body, 1);
	write_text(body, proc->nspace);
	write_u32(body, proc->rank);
}

static void write_u16(struct writer *body, uint16_t number)
{
	number = htobe16(number);
	write_raw(body, &number, sizeof(number));
}

static void write_size(struct writer *body, size_t size)
{
	write_u16(body, PMIX_UINT64);
	write_u64(body, size);
}

void fixed_width_write_block(struct writer *body, struct bytes block)
{
	write_u32(body, 1);
	write_size(body, block.size);
	write_raw(body, block.data, block.size);
}

static bool write_data(struct writer *body, const pmix_value_t *value)
{
	switch (value->type) {
	case PMIX_BOOL:
	case PMIX_BYTE:
	case PMIX_INT8:
	case PMIX_UINT8:
		write_u8(body, value->data.uint8);
		return true;
	case PMIX_INT16:
	case PMIX_UINT16:
		write_u16(body, value->data.uint16);
		return true;
	case PMIX_INT:
	case PMIX_UINT:
		write_u16(body, value->type == PMIX_INT ? PMIX_INT32 : PMIX_UINT32);
		write_u32(body, value->data.uint32);
		return true;
	case PMIX_INT32:
	case PMIX_UINT32:
	case PMIX_STATUS:
	case PMIX_PROC_RANK:
		write_u32(body, value->data.uint32);
		return true;
	case PMIX_INT64:
	case PMIX_UINT64:
		write_u64(body, value->data.uint64);
		return true;
	case PMIX_SIZE:
		write_size(body, value->data.size);
		return true;
	case PMIX_STRING:
		write_text(body, value->data.string ? value->data.string : "");
		return true;
	case PMIX_BYTE_OBJECT:
	case PMIX_COMPRESSED_STRING:
		write_size(body, value->data.bo.size);
		write_raw(body, value->data.bo.bytes, value->data.bo.size);
		return true;
	default:
		return false;
	}
}

void fixed_width_write_key_value(struct writer *body, const char *key, const pmix_value_t *value)
{
	struct writer data = { 0 };

	if (write_data(&data, value)) {
		const struct bytes bytes = writer_bytes(&data);

		write_u32(body, 1);
		write_text(body, key);
		write_u16(body, value->type);
		write_raw(body, bytes.data, bytes.size);
		body->failed |= data.failed;
	}
	writer_free(&data);
}
