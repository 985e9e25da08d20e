/* PMIx values on the wire, in libpmix's own form. Any thread. */
#ifndef DCONN_AGENT_CODEC_PACKING_H
#define DCONN_AGENT_CODEC_PACKING_H

#include <pmix_common.h>

#include "util/wire.h"

/* Writes `count` objects of the type, as write_bytes() would. On failure it writes nothing. */
pmix_status_t packing_write(struct writer *writer, const void *objects, size_t count,
			    pmix_data_type_t type);
/* The same, with no length first. */
pmix_status_t packing_append(struct writer *writer, const void *objects, size_t count,
			     pmix_data_type_t type);
/* Into objects that are constructed and empty. The caller destructs them, also on failure. */
pmix_status_t packing_read(struct bytes packed, void *objects, size_t count, pmix_data_type_t type);
/* The same, and moves `packed` past them. */
pmix_status_t packing_take(struct bytes *packed, void *objects, size_t count,
			   pmix_data_type_t type);

#endif
