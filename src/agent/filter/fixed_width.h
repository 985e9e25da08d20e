/*
 * As much of PMIx 3's encoding as its fences and connects need. libpmix can unpack it too, but from
 * 6.1 on not on its own thread, where the filter runs.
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

#endif
