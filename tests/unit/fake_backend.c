/* A backend that loads and does not start. Its table is FAKE_AHEAD versions ahead of ours. */
#include <stdio.h>

#include <dconn/backend.h>

static struct dconn_transport *fake_open(struct dconn_host *host, struct dconn_error *error)
{
	snprintf(error->text, sizeof(error->text), "no fake device");
	return NULL;
}

static void fake_close(struct dconn_transport *transport)
{
	abort();
}

static const uint8_t *fake_address(const struct dconn_transport *transport, size_t *size)
{
	abort();
}

static struct dconn_link *fake_dial(struct dconn_transport *transport, const uint8_t *address,
				    size_t size, struct dconn_error *error)
{
	abort();
}

static void fake_send(struct dconn_link *link, const uint8_t header[DCONN_HEADER_SIZE],
		      struct dconn_blob *payload)
{
	abort();
}

static void fake_hang_up(struct dconn_link *link)
{
	abort();
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION + FAKE_AHEAD,
	.name = "fake",
	.capabilities = DCONN_CAN_MESSAGE,
	.open = fake_open,
	.close = fake_close,
	.address = fake_address,
	.dial = fake_dial,
	.send = fake_send,
	.hang_up = fake_hang_up,
};
