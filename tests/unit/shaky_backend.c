#include "shaky_backend.h"

#include <dlfcn.h>
#include <stdio.h>

#include <dconn/backend.h>

struct shaky shaky;
static const struct dconn_backend *tcp;
static _Thread_local bool muted_here;

__attribute__((constructor)) static void load_tcp(void)
{
	tcp = dlsym(dlopen(BUILD_DIR "/plugins/tcp/" LT_OBJDIR "tcp.so", RTLD_NOW),
		    "dconn_backend");
}

static bool (*_Atomic library_received)(struct dconn_host *, struct dconn_link *, const uint8_t *,
					struct dconn_blob *);

static bool shaky_received(struct dconn_host *host, struct dconn_link *link,
			   const uint8_t header[DCONN_HEADER_SIZE], struct dconn_blob *payload)
{
	const bool fails = shaky.accepts_fail && link->node == DCONN_NO_NODE;

	muted_here = fails;
	const bool fits = library_received(host, link, header, payload);

	muted_here = false;
	if (fits && fails)
		host->dropped(host, link, false, "has no room for a link");
	return fits;
}

static struct dconn_transport *shaky_open(struct dconn_host *host, struct dconn_error *error)
{
	if (shaky.failed_opens-- > 0) {
		snprintf(error->text, sizeof(error->text), "no shaky device");
		return NULL;
	}
	library_received = host->received;
	host->received = shaky_received;
	return tcp->open(host, error);
}

static void shaky_close(struct dconn_transport *transport)
{
	tcp->close(transport);
}

static const uint8_t *shaky_address(const struct dconn_transport *transport, size_t *size)
{
	return tcp->address(transport, size);
}

static struct dconn_link *shaky_dial(struct dconn_transport *transport, const uint8_t *address,
				     size_t size, struct dconn_error *error)
{
	shaky.dials++;
	if (shaky.refusals-- <= 0)
		return tcp->dial(transport, address, size, error);
	snprintf(error->text, sizeof(error->text), "refused");
	return NULL;
}

static void shaky_send(struct dconn_link *link, const uint8_t header[DCONN_HEADER_SIZE],
		       struct dconn_blob *payload)
{
	if (!shaky.mute && !muted_here)
		tcp->send(link, header, payload);
}

static void shaky_hang_up(struct dconn_link *link)
{
	tcp->hang_up(link);
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "shaky",
	.capabilities = DCONN_CAN_MESSAGE | DCONN_CAN_BYPASS_SOCKETS,
	.open = shaky_open,
	.close = shaky_close,
	.address = shaky_address,
	.dial = shaky_dial,
	.send = shaky_send,
	.hang_up = shaky_hang_up,
};
