#include "agent/codec/info_list.h"

#include <pmix.h>
#include <unistd.h>

#include "util/log.h"
#include "util/must.h"

static void check(pmix_status_t status, const char *what)
{
	if (status == PMIX_SUCCESS)
		return;
	log_error("libpmix does not take an attribute (%s: %s)", what, PMIx_Error_string(status));
	_exit(EXIT_FAILURE); /* the monitor reports this line as the cause */
}

struct info_list info_list_start(void)
{
	return (struct info_list){ must(PMIx_Info_list_start()) };
}

void info_add(struct info_list list, const char *key, const void *value, pmix_data_type_t type)
{
	check(PMIx_Info_list_add(list.handle, key, value, type), key);
}

void info_add_bool(struct info_list list, const char *key, bool value)
{
	info_add(list, key, &value, PMIX_BOOL);
}

void info_add_u16(struct info_list list, const char *key, uint16_t value)
{
	info_add(list, key, &value, PMIX_UINT16);
}

void info_add_u32(struct info_list list, const char *key, uint32_t value)
{
	info_add(list, key, &value, PMIX_UINT32);
}

void info_add_rank(struct info_list list, const char *key, pmix_rank_t value)
{
	info_add(list, key, &value, PMIX_PROC_RANK);
}

void info_add_text(struct info_list list, const char *key, const char *value)
{
	info_add(list, key, value, PMIX_STRING);
}

void join_item(struct writer *joined, const char *item)
{
	if (joined->buffer)
		write_u8(joined, ',');
	write_raw(joined, item, strlen(item));
}

void info_add_joined(struct info_list list, const char *key, struct writer *joined)
{
	write_u8(joined, '\0');
	info_add_text(list, key, (const char *)must_write(joined).data);
	writer_free(joined);
}

void info_add_list(struct info_list list, const char *key, struct info_list inner)
{
	pmix_data_array_t array = info_list_finish(inner);

	info_add(list, key, &array, PMIX_DATA_ARRAY);
	info_array_free(&array);
}

pmix_data_array_t info_list_finish(struct info_list list)
{
	pmix_data_array_t array = { 0 };
	const pmix_status_t status = PMIx_Info_list_convert(list.handle, &array);

	if (status != PMIX_ERR_EMPTY)
		check(status, "a list");
	PMIx_Info_list_release(list.handle);
	return array;
}

void info_list_discard(struct info_list list)
{
	PMIx_Info_list_release(list.handle);
}

void info_array_free(pmix_data_array_t *array)
{
	PMIX_DATA_ARRAY_DESTRUCT(array);
}
