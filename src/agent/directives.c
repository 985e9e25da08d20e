#include "agent/directives.h"

#include <limits.h>
#include <pmix.h>

/* The standard says int, and libpmix takes any integer. */
static long long seconds_of(const pmix_value_t *value)
{
	switch (value->type) {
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
	default:
		return 0;
	}
}

/* A limit too long to count in milliseconds, 49 days, is none. */
static unsigned timeout_of(const pmix_value_t *value)
{
	long long seconds = seconds_of(value);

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
		else if (PMIX_CHECK_KEY(&info[i], PMIX_LOCAL_COLLECTIVE_STATUS))
			directives.incomplete = info[i].value.data.status != PMIX_SUCCESS;
	}
	return directives;
}
