/*
 * As much of PMIx 3's encoding as its fences, connects and gets need. libpmix has it too, but 6.1
 * does not let its host use it.
 */
#ifndef DCONN_AGENT_FILTER_FIXED_WIDTH_H
#define DCONN_AGENT_FILTER_FIXED_WIDTH_H

#include <pmix_common.h>

#include "util/wire.h"

/*
 * Into zeroed objects: a command, a status, a size, procs or infos. Infos come last in a message.
 * They are read up to the first whose value is no flag, integer or text, and a text is dropped.
 */
void fixed_width_unpack(struct reader *reader, void *objects, size_t count, pmix_data_type_t type);
void fixed_width_write_status(struct writer *body, pmix_status_t status);
void fixed_width_write_proc(struct writer *body, const pmix_proc_t *proc);
void fixed_width_write_block(struct writer *body, struct bytes block);
/* Writes nothing unless the value is a flag, an integer, text or bytes, which is all that MPI puts.
 */
void fixed_width_write_key_value(struct writer *body, const char *key, const pmix_value_t *value);

#endif
