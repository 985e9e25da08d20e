/* The calls that send a caller's message, with a copy or without. */
#include "lib/core/checksum.h"
#include "lib/peer/send.h"

#define UNKNOWN UINT64_MAX

struct dconn_buffer {
	struct dconn_blob *blob;
	_Atomic uint64_t checksum; /* kept for later sends, since the bytes never change */
};

dconn_status dconn_buffer_create(size_t size, struct dconn_buffer **buffer)
{
	struct dconn_blob *blob;

	*buffer = NULL;
	if (size > DCONN_MAX_MESSAGE)
		return DCONN_ETOOBIG;
	blob = dconn_blob_create(size);
	*buffer = blob ? malloc(sizeof(**buffer)) : NULL;
	if (!*buffer) {
		dconn_blob_release(blob);
		return DCONN_ENOMEM;
	}
	(*buffer)->blob = blob;
	atomic_init(&(*buffer)->checksum, UNKNOWN);
	return DCONN_OK;
}

void *dconn_buffer_data(struct dconn_buffer *buffer)
{
	return buffer->blob->bytes;
}

void dconn_buffer_release(struct dconn_buffer *buffer)
{
	if (buffer)
		dconn_blob_release(buffer->blob);
	free(buffer);
}

/*
 * Keeps the checksum only after a send has succeeded. Until then the caller may change the bytes.
 */
dconn_status dconn_send_buffer(struct dconn *dc, dconn_node node, struct dconn_buffer *buffer)
{
	struct dconn_blob *payload;
	dconn_status status;
	uint64_t checksum;

	if (!buffer)
		return DCONN_EINVAL;
	payload = buffer->blob->size ? buffer->blob : NULL;
	checksum = atomic_load(&buffer->checksum);
	if (checksum == UNKNOWN && instance_is_progress_thread(dc))
		return peer_send(dc, node, CHANNEL_USER, payload);
	if (checksum == UNKNOWN)
		checksum = checksum_of(payload);
	status = peer_send_summed(dc, node, CHANNEL_USER, payload, (uint32_t)checksum);
	if (status == DCONN_OK)
		atomic_store(&buffer->checksum, checksum);
	return status;
}

dconn_status dconn_send(struct dconn *dc, dconn_node node, const void *data, size_t size)
{
	struct dconn_blob *payload;
	dconn_status status = payload_copy(data, size, &payload);

	if (status != DCONN_OK)
		return status;
	status = peer_send(dc, node, CHANNEL_USER, payload);
	dconn_blob_release(payload);
	return status;
}
