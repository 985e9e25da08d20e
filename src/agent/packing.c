#include "agent/packing.h"

#include <pmix.h>

pmix_status_t packing_write(struct writer *writer, const void *objects, size_t count,
			    pmix_data_type_t type)
{
	pmix_data_buffer_t buffer = { 0 };
	pmix_status_t status = PMIX_SUCCESS;

	if (count)
		status = PMIx_Data_pack(NULL, &buffer, (void *)objects, (int32_t)count, type);
	if (status == PMIX_SUCCESS)
		write_bytes(writer,
			    (struct bytes){ (uint8_t *)buffer.base_ptr, buffer.bytes_used });
	free(buffer.base_ptr);
	return status;
}

/* libpmix neither changes nor frees the bytes of a buffer that it unpacks. */
pmix_status_t packing_read(struct bytes packed, void *objects, size_t count, pmix_data_type_t type)
{
	char *start = (char *)packed.data;
	pmix_data_buffer_t buffer = { .base_ptr = start,
				      .unpack_ptr = start,
				      .bytes_allocated = packed.size,
				      .bytes_used = packed.size };

	if (!count || !packed.size)
		return count ? PMIX_ERR_UNPACK_FAILURE : PMIX_SUCCESS;
	buffer.pack_ptr = start + packed.size;
	return PMIx_Data_unpack(NULL, &buffer, objects, &(int32_t){ (int32_t)count }, type);
}
