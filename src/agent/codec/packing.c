#include "agent/codec/packing.h"

#include <pmix.h>

#include "util/must.h"

pmix_status_t packing_append(struct writer *writer, const void *objects, size_t count,
			     pmix_data_type_t type)
{
	pmix_data_buffer_t buffer = { 0 };
	pmix_status_t status = PMIX_SUCCESS;

	if (count)
		status = PMIx_Data_pack(NULL, &buffer, (void *)objects, (int32_t)count, type);
	if (status == PMIX_SUCCESS)
		write_raw(writer, buffer.base_ptr, buffer.bytes_used);
	free(buffer.base_ptr);
	return status;
}

pmix_status_t packing_write(struct writer *writer, const void *objects, size_t count,
			    pmix_data_type_t type)
{
	struct writer packed = { 0 };
	const pmix_status_t status = packing_append(&packed, objects, count, type);

	if (status == PMIX_SUCCESS)
		write_bytes(writer, must_write(&packed));
	writer_free(&packed);
	return status;
}

/* libpmix neither changes nor frees the bytes of a buffer that it unpacks. */
pmix_status_t packing_take(struct bytes *packed, void *objects, size_t count, pmix_data_type_t type)
{
	char *start = (char *)packed->data;
	pmix_data_buffer_t buffer = { .base_ptr = start,
				      .unpack_ptr = start,
				      .bytes_allocated = packed->size,
				      .bytes_used = packed->size };
	pmix_status_t status;

	if (!count || !packed->size)
		return count ? PMIX_ERR_UNPACK_FAILURE : PMIX_SUCCESS;
	buffer.pack_ptr = start + packed->size;
	status = PMIx_Data_unpack(NULL, &buffer, objects, &(int32_t){ (int32_t)count }, type);
	if (status == PMIX_SUCCESS)
		*packed = (struct bytes){ (const uint8_t *)buffer.unpack_ptr,
					  (size_t)(buffer.pack_ptr - buffer.unpack_ptr) };
	return status;
}

pmix_status_t packing_read(struct bytes packed, void *objects, size_t count, pmix_data_type_t type)
{
	return packing_take(&packed, objects, count, type);
}
