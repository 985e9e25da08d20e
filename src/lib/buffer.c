/* The calls that send a caller's message. A buffer is a blob under its public name. */
#include "lib/peer.h"

static struct dconn_blob *blob_of(struct dconn_buffer *buffer)
{
	return (struct dconn_blob *)buffer;
}

dconn_status dconn_buffer_create(size_t size, struct dconn_buffer **buffer)
{
	*buffer = NULL;
	if (size > DCONN_MAX_MESSAGE)
		return DCONN_ETOOBIG;
	*buffer = (struct dconn_buffer *)dconn_blob_create(size);
	return *buffer ? DCONN_OK : DCONN_ENOMEM;
}

void *dconn_buffer_data(struct dconn_buffer *buffer)
{
	return blob_of(buffer)->bytes;
}

void dconn_buffer_release(struct dconn_buffer *buffer)
{
	dconn_blob_release(blob_of(buffer));
}

dconn_status dconn_send_buffer(struct dconn *dc, dconn_node node, struct dconn_buffer *buffer)
{
	struct dconn_blob *blob = blob_of(buffer);

	if (!blob)
		return DCONN_EINVAL;
	return peer_send(dc, node, CHANNEL_USER, blob->size ? blob : NULL);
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
