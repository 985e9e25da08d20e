/* A count comes first, and then the objects. Numbers are big-endian, and fractions are text. */
#include "agent/codec/fixed_width.h"

#include <float.h>
#include <pmix.h>

#include "util/must.h"
#include "util/text.h"

/* An array of infos may hold another. */
#define MOST_DEPTH 16

static const struct form {
	pmix_data_type_t type;
	bool is_integer;
	size_t size;
	pmix_data_type_t width; /* named before the objects, if it depends on the machine */
} forms[] = {
	{ PMIX_BOOL, true, .size = 1 },
	{ PMIX_BYTE, true, .size = 1 },
	{ PMIX_INT8, true, .size = 1 },
	{ PMIX_UINT8, true, .size = 1 },
	{ PMIX_COMMAND, true, .size = 1 },
	{ PMIX_SCOPE, true, .size = 1 },
	{ PMIX_PERSIST, true, .size = 1 },
	{ PMIX_DATA_RANGE, true, .size = 1 },
	{ PMIX_PROC_STATE, true, .size = 1 },
	{ PMIX_INT16, true, .size = 2 },
	{ PMIX_UINT16, true, .size = 2 },
	{ PMIX_INT32, true, .size = 4 },
	{ PMIX_UINT32, true, .size = 4 },
	{ PMIX_STATUS, true, .size = 4 },
	{ PMIX_PROC_RANK, true, .size = 4 },
	{ PMIX_INT64, true, .size = 8 },
	{ PMIX_UINT64, true, .size = 8 },
	{ PMIX_INT, true, 4, PMIX_INT32 },
	{ PMIX_UINT, true, 4, PMIX_UINT32 },
	{ PMIX_PID, true, 4, PMIX_UINT32 },
	{ PMIX_SIZE, true, sizeof(size_t), sizeof(size_t) == 8 ? PMIX_UINT64 : PMIX_UINT32 },
	{ PMIX_FLOAT, false, .size = sizeof(float) },
	{ PMIX_DOUBLE, false, .size = sizeof(double) },
	{ PMIX_STRING, false, .size = sizeof(char *) },
	{ PMIX_BYTE_OBJECT, false, .size = sizeof(pmix_byte_object_t) },
	{ PMIX_COMPRESSED_STRING, false, .size = sizeof(pmix_byte_object_t) },
	{ PMIX_PROC, false, .size = sizeof(pmix_proc_t) },
	{ PMIX_VALUE, false, .size = sizeof(pmix_value_t) },
	{ PMIX_INFO, false, .size = sizeof(pmix_info_t) },
	{ PMIX_DATA_ARRAY, false, .size = sizeof(pmix_data_array_t) },
};

static const struct form *form_of(pmix_data_type_t type)
{
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if (forms[i].type == type)
			return &forms[i];
	return NULL;
}

/* Between this machine's order of bytes and the wire's, either way. */
static void reorder(uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = from[BYTE_ORDER == BIG_ENDIAN ? i : size - 1 - i];
}

/* A value holds these two by a pointer, and all others in itself. */
static bool is_held_apart(pmix_data_type_t type)
{
	return type == PMIX_PROC || type == PMIX_DATA_ARRAY;
}

static bool can_be_held(pmix_data_type_t type)
{
	return form_of(type) && type != PMIX_VALUE && type != PMIX_INFO;
}

// NOLINTBEGIN(misc-no-recursion): MOST_DEPTH bounds what is read, and so what is written

static void read_objects(struct reader *reader, void *objects, size_t count, pmix_data_type_t type,
			 unsigned depth);

static pmix_data_type_t read_type(struct reader *reader)
{
	uint16_t type;

	read_raw(reader, &type, sizeof(type));
	return be16toh(type);
}

/* Of items that take a byte at least. */
static size_t read_length(struct reader *reader)
{
	size_t length = 0;

	read_objects(reader, &length, 1, PMIX_SIZE, 0);
	reader->failed |= length > reader->rest.size;
	return reader->failed ? 0 : length;
}

/* NULL for a text that was. */
static char *read_string(struct reader *reader)
{
	const struct bytes text = read_bytes(reader);

	return text.size ? must(strndup((const char *)text.data, text.size)) : NULL;
}

static void read_name(struct reader *reader, char *name, size_t size)
{
	text_format(name, size, "%s", read_text(reader));
}

static void read_value(struct reader *reader, pmix_value_t *value, unsigned depth)
{
	const pmix_data_type_t type = read_type(reader);

	reader->failed |= type != PMIX_UNDEF && !can_be_held(type);
	if (reader->failed || type == PMIX_UNDEF)
		return;
	value->type = type;
	if (is_held_apart(type))
		value->data.ptr = must(calloc(1, form_of(type)->size));
	read_objects(reader, is_held_apart(type) ? value->data.ptr : &value->data, 1, type, depth);
}

static void read_array(struct reader *reader, pmix_data_array_t *array, unsigned depth)
{
	const pmix_data_type_t type = read_type(reader);
	const size_t size = read_length(reader);

	reader->failed |= size && (!form_of(type) || depth == MOST_DEPTH);
	if (reader->failed || !size)
		return;
	*array = (pmix_data_array_t){ type, size, must(calloc(size, form_of(type)->size)) };
	read_objects(reader, array->array, size, type, depth + 1);
}

static void read_composite(struct reader *reader, void *object, pmix_data_type_t type,
			   unsigned depth)
{
	pmix_byte_object_t *const bytes = object;
	pmix_proc_t *const proc = object;
	pmix_info_t *const info = object;

	if (type == PMIX_FLOAT) {
		*(float *)object = strtof(read_text(reader), NULL);
	} else if (type == PMIX_DOUBLE) {
		*(double *)object = strtod(read_text(reader), NULL);
	} else if (type == PMIX_STRING) {
		*(char **)object = read_string(reader);
	} else if (type == PMIX_PROC) {
		read_name(reader, proc->nspace, sizeof(proc->nspace));
		proc->rank = read_u32(reader);
	} else if (type == PMIX_INFO) {
		read_name(reader, info->key, sizeof(info->key));
		info->flags = read_u32(reader);
		read_value(reader, &info->value, depth);
	} else if (type == PMIX_VALUE) {
		read_value(reader, object, depth);
	} else if (type == PMIX_DATA_ARRAY) {
		read_array(reader, object, depth);
	} else if ((bytes->size = read_length(reader))) {
		bytes->bytes = must(malloc(bytes->size));
		read_raw(reader, bytes->bytes, bytes->size);
	}
}

static void read_objects(struct reader *reader, void *objects, size_t count, pmix_data_type_t type,
			 unsigned depth)
{
	const struct form *form = form_of(type);
	uint8_t number[sizeof(uint64_t)];

	reader->failed |= !form || (form->width && read_type(reader) != form->width);
	for (uint8_t *at = objects; form && !reader->failed && count--; at += form->size) {
		if (form->is_integer) {
			read_raw(reader, number, form->size);
			reorder(at, number, form->size);
		} else {
			read_composite(reader, at, type, depth);
		}
	}
}

void fixed_width_unpack(struct reader *reader, void *objects, size_t count, pmix_data_type_t type)
{
	reader->failed |= read_u32(reader) != count;
	read_objects(reader, objects, count, type, 0);
}

static void write_objects(struct writer *writer, const void *objects, size_t count,
			  pmix_data_type_t type);

static void write_type(struct writer *writer, pmix_data_type_t type)
{
	type = htobe16(type);
	write_raw(writer, &type, sizeof(type));
}

static void write_fraction(struct writer *writer, double number)
{
	char text[sizeof("-1.e-308") + DBL_DECIMAL_DIG];

	text_format(text, sizeof(text), "%.*g", DBL_DECIMAL_DIG, number);
	write_text(writer, text);
}

static void write_string(struct writer *writer, const char *text)
{
	write_bytes(writer, (struct bytes){ (const uint8_t *)text, text ? strlen(text) + 1 : 0 });
}

static void write_value(struct writer *writer, const pmix_value_t *value)
{
	const void *object = is_held_apart(value->type) ? value->data.ptr : &value->data;

	write_type(writer, value->type);
	writer->failed |= !object;
	if (object && value->type != PMIX_UNDEF)
		write_objects(writer, object, 1, value->type);
}

static void write_composite(struct writer *writer, const void *object, pmix_data_type_t type)
{
	const pmix_byte_object_t *const bytes = object;
	const pmix_data_array_t *const array = object;
	const pmix_proc_t *const proc = object;
	const pmix_info_t *const info = object;

	if (type == PMIX_FLOAT || type == PMIX_DOUBLE) {
		write_fraction(writer, type == PMIX_FLOAT ? (double)*(const float *)object
							  : *(const double *)object);
	} else if (type == PMIX_STRING) {
		write_string(writer, *(char *const *)object);
	} else if (type == PMIX_PROC) {
		write_text(writer, proc->nspace);
		write_u32(writer, proc->rank);
	} else if (type == PMIX_INFO) {
		write_text(writer, info->key);
		write_u32(writer, info->flags);
		write_value(writer, &info->value);
	} else if (type == PMIX_VALUE) {
		write_value(writer, object);
	} else if (type == PMIX_DATA_ARRAY) {
		write_type(writer, array->type);
		write_objects(writer, &array->size, 1, PMIX_SIZE);
		if (array->size)
			write_objects(writer, array->array, array->size, array->type);
	} else {
		write_objects(writer, &bytes->size, 1, PMIX_SIZE);
		write_raw(writer, bytes->bytes, bytes->size);
	}
}

static void write_objects(struct writer *writer, const void *objects, size_t count,
			  pmix_data_type_t type)
{
	const struct form *form = form_of(type);
	uint8_t number[sizeof(uint64_t)];

	writer->failed |= !form;
	if (form && form->width)
		write_type(writer, form->width);
	for (const uint8_t *at = objects; form && count--; at += form->size) {
		if (form->is_integer) {
			reorder(number, at, form->size);
			write_raw(writer, number, form->size);
		} else {
			write_composite(writer, at, type);
		}
	}
}

// NOLINTEND(misc-no-recursion)

void fixed_width_pack(struct writer *writer, const void *objects, size_t count,
		      pmix_data_type_t type)
{
	write_u32(writer, (uint32_t)count);
	write_objects(writer, objects, count, type);
}
