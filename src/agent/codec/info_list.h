/*
 * A list of PMIx attributes, built with a function for each type: a client ignores a value of the
 * wrong one. Values are copied. Only a lack of memory can fail, and that ends the step.
 */
#ifndef DCONN_AGENT_CODEC_INFO_LIST_H
#define DCONN_AGENT_CODEC_INFO_LIST_H

#include <pmix_server.h>

#include "util/wire.h"

struct info_list {
	void *handle; /* libpmix's */
};

struct info_list info_list_start(void);
void info_add(struct info_list list, const char *key, const void *value, pmix_data_type_t type);
void info_add_bool(struct info_list list, const char *key, bool value);
void info_add_u16(struct info_list list, const char *key, uint16_t value);
void info_add_u32(struct info_list list, const char *key, uint32_t value);
void info_add_rank(struct info_list list, const char *key, pmix_rank_t value);
void info_add_text(struct info_list list, const char *key, const char *value);
/* Adds to a text whose items have commas between them. */
void join_item(struct writer *joined, const char *item);
/* Frees that text. */
void info_add_joined(struct info_list list, const char *key, struct writer *joined);
/* Frees `inner`. */
void info_add_list(struct info_list list, const char *key, struct info_list inner);
/* Frees the list. The caller ends the array with info_array_free(). */
pmix_data_array_t info_list_finish(struct info_list list);
void info_list_discard(struct info_list list);
void info_array_free(pmix_data_array_t *array);

#endif
