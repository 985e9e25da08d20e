/*
 * PMIx 3's encoding, as far as its requests and the values that ranks exchange need it. libpmix has
 * it too, but 6.1 does not let its host use it.
 */
#ifndef DCONN_AGENT_CODEC_FIXED_WIDTH_H
#define DCONN_AGENT_CODEC_FIXED_WIDTH_H

#include <pmix_common.h>

#include "util/wire.h"

/*
 * As libpmix's own two calls. They know numbers, text, bytes, procs, infos, values, and arrays of
 * those. Any other type fails the reader or the writer. The objects start as zeroes, and the caller
 * destructs them, also after a failure.
 */
void fixed_width_unpack(struct reader *reader, void *objects, size_t count, pmix_data_type_t type);
void fixed_width_pack(struct writer *writer, const void *objects, size_t count,
		      pmix_data_type_t type);

#endif
