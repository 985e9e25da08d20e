#include "agent/codec/directives.h"

#include <limits.h>
#include <pmix.h>

static long long whole_part(double number)
{
	return number > INT32_MIN && number < INT32_MAX ? (long long)number : 0;
}

/* The standard says int, and libpmix takes any number. */
static long long integer_of(const pmix_value_t *value, long long otherwise)
{
	switch (value->type) {
	case PMIX_INT8:
		return (long long)value->data.int8;
	case PMIX_UINT8:
		return value->data.uint8;
	case PMIX_INT16:
		return value->data.int16;
	case PMIX_UINT16:
		return value->data.uint16;
	case PMIX_INT:
	case PMIX_INT32:
		return value->data.int32;
	case PMIX_UINT:
	case PMIX_UINT32:
		return value->data.uint32;
	case PMIX_INT64:
	case PMIX_UINT64:
		return value->data.int64;
	case PMIX_SIZE:
		return (long long)value->data.size;
	case PMIX_FLOAT:
		return whole_part(value->data.fval);
	case PMIX_DOUBLE:
		return whole_part(value->data.dval);
	default:
		return otherwise;
	}
}

/* A limit too long to count in milliseconds, 49 days, is none. */
static unsigned timeout_of(const pmix_value_t *value)
{
	long long seconds = integer_of(value, 0);

	return seconds > 0 && seconds <= UINT_MAX / 1000 ? (unsigned)seconds * 1000 : 0;
}

struct directives directives_of(const pmix_info_t *info, size_t count)
{
	struct directives directives = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (PMIX_CHECK_KEY(&info[i], PMIX_COLLECT_DATA))
			directives.collect = PMIX_INFO_TRUE(&info[i]);
		else if (PMIX_CHECK_KEY(&info[i], PMIX_TIMEOUT))
			directives.timeout_ms = timeout_of(&info[i].value);
	}
	return directives;
}

struct directives directives_of_exchange(const pmix_info_t *info, size_t count,
					 uint32_t preset_seconds)
{
	struct directives directives = directives_of(info, count);

	directives.has_preset_timeout = !directive_find(info, count, PMIX_TIMEOUT);
	if (directives.has_preset_timeout)
		directives.timeout_ms = preset_seconds * 1000;
	return directives;
}

bool directives_have_bad_limit(const pmix_info_t *info, size_t count)
{
	const pmix_info_t *limit = directive_find(info, count, PMIX_TIMEOUT);

	return limit && integer_of(&limit->value, LLONG_MIN) == LLONG_MIN;
}

static bool is_among(const char *key, const char *const keys[])
{
	for (; *keys; keys++)
		if (strcmp(key, *keys) == 0)
			return true;
	return false;
}

bool directives_refused(const pmix_info_t *info, size_t count, const char *const known[])
{
	for (size_t i = 0; i < count; i++)
		if ((info[i].flags & PMIX_INFO_REQD) &&
		    !(info[i].flags & PMIX_INFO_REQD_PROCESSED) && !is_among(info[i].key, known))
			return true;
	return false;
}

bool directives_refused_for_get(const pmix_info_t *info, size_t count)
{
	static const char *const known[] = {
		PMIX_TIMEOUT,
		PMIX_OPTIONAL,
		PMIX_IMMEDIATE,
		PMIX_DATA_SCOPE,
		PMIX_GET_REFRESH_CACHE,
		PMIX_GET_STATIC_VALUES,
		PMIX_GET_POINTER_VALUES,
		NULL,
	};

	return directives_refused(info, count, known);
}

const pmix_info_t *directive_find(const pmix_info_t *info, size_t count, const char *key)
{
	while (count--)
		if (PMIX_CHECK_KEY(&info[count], key))
			return &info[count];
	return NULL;
}

const pmix_value_t *directive_value(const pmix_info_t *info, size_t count, const char *key,
				    pmix_data_type_t type)
{
	const pmix_info_t *found = directive_find(info, count, key);

	return found && found->value.type == type ? &found->value : NULL;
}

bool directive_is_set(const pmix_info_t *info, size_t count, const char *key)
{
	const pmix_info_t *found = directive_find(info, count, key);

	return found && PMIX_INFO_TRUE(found);
}

long long directive_integer(const pmix_info_t *info, size_t count, const char *key)
{
	const pmix_info_t *found = directive_find(info, count, key);

	return found ? integer_of(&found->value, 0) : 0;
}

const char *directive_text(const pmix_info_t *info, size_t count, const char *key)
{
	const pmix_value_t *value = directive_value(info, count, key, PMIX_STRING);

	return value ? value->data.string : NULL;
}
