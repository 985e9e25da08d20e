/* What a rank asked for along with a call. */
#ifndef DCONN_AGENT_CODEC_DIRECTIVES_H
#define DCONN_AGENT_CODEC_DIRECTIVES_H

#include <pmix_common.h>

struct directives {
	bool collect;            /* PMIX_COLLECT_DATA */
	unsigned timeout_ms;     /* PMIX_TIMEOUT; 0 for none */
	bool has_preset_timeout; /* it is SLURM_PMIX_TIMEOUT */
	bool incomplete;         /* a local participant is gone */
};

struct directives directives_of(const pmix_info_t *info, size_t count);
/* For a fence or a get: SLURM_PMIX_TIMEOUT, in the last argument, applies if the call names no
 * limit. */
struct directives directives_of_exchange(const pmix_info_t *info, size_t count,
					 uint32_t preset_seconds);
/* Whether there is a PMIX_TIMEOUT that is no number. */
bool directives_have_bad_limit(const pmix_info_t *info, size_t count);
/*
 * Whether one is marked as required, and is not among `known`, which ends with NULL. The upcall
 * must then answer PMIX_ERR_NOT_SUPPORTED.
 */
bool directives_refused(const pmix_info_t *info, size_t count, const char *const known[]);
bool directives_refused_for_get(const pmix_info_t *info, size_t count);
/* The last with this key, or NULL. */
const pmix_info_t *directive_find(const pmix_info_t *info, size_t count, const char *key);
/* Its value; NULL if there is none, or if it is not of this type. */
const pmix_value_t *directive_value(const pmix_info_t *info, size_t count, const char *key,
				    pmix_data_type_t type);
/* Whether one with this key is there, and true. */
bool directive_is_set(const pmix_info_t *info, size_t count, const char *key);
/* These two give 0 and NULL if there is none, or if it is something else. */
long long directive_integer(const pmix_info_t *info, size_t count, const char *key);
const char *directive_text(const pmix_info_t *info, size_t count, const char *key);

#endif
