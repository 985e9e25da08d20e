#include "noisy_backend.h"

#include <dlfcn.h>
#include <pthread.h>

#include <dconn/backend.h>

#include "threads.h"

struct noisy noisy;
static const struct dconn_backend *tcp;

__attribute__((constructor)) static void load_tcp(void)
{
	tcp = dlsym(dlopen(BUILD_DIR "/plugins/tcp/" LT_OBJDIR "tcp.so", RTLD_NOW),
		    "dconn_backend");
}

static struct dconn_transport *noisy_open(struct dconn_host *host, struct dconn_error *error)
{
	return tcp->open(host, error);
}

static void noisy_close(struct dconn_transport *transport)
{
	tcp->close(transport);
}

static const uint8_t *noisy_address(const struct dconn_transport *transport, size_t *size)
{
	return tcp->address(transport, size);
}

static struct dconn_link *noisy_dial(struct dconn_transport *transport, const uint8_t *address,
				     size_t size, struct dconn_error *error)
{
	return tcp->dial(transport, address, size, error);
}

static bool is_pool_thread(void)
{
	char name[16];

	return pthread_getname_np(pthread_self(), name, sizeof(name)) == 0 &&
	       strstr(name, POOL_THREAD_PREFIX);
}

static bool is_doomed(const struct dconn_blob *payload)
{
	return payload && payload->size >= noisy.least_size && noisy.spared-- <= 0 &&
	       noisy.doomed-- > 0;
}

/* The sender's own copy stays good. The bit is by turns in the last byte, the middle, the first. */
static struct dconn_blob *damaged_copy(const struct dconn_blob *payload)
{
	struct dconn_blob *copy = dconn_blob_create(payload->size);
	const size_t places[] = { payload->size - 1, payload->size / 2, 0 };

	if (!copy)
		abort();
	memcpy(copy->bytes, payload->bytes, payload->size);
	copy->bytes[places[noisy.damaged++ % 3]] ^= 0x10;
	return copy;
}

static void noisy_send(struct dconn_link *link, const uint8_t header[DCONN_HEADER_SIZE],
		       struct dconn_blob *payload)
{
	struct dconn_blob *damaged = is_doomed(payload) ? damaged_copy(payload) : NULL;

	if (is_pool_thread())
		++*(payload ? &noisy.payloads_from_pool : &noisy.receipts_from_pool);
	tcp->send(link, header, damaged ? damaged : payload);
	dconn_blob_release(damaged);
}

static void noisy_hang_up(struct dconn_link *link)
{
	tcp->hang_up(link);
}

const struct dconn_backend dconn_backend = {
	.version = DCONN_BACKEND_VERSION,
	.name = "noisy",
	.capabilities = DCONN_CAN_MESSAGE,
	.open = noisy_open,
	.close = noisy_close,
	.address = noisy_address,
	.dial = noisy_dial,
	.send = noisy_send,
	.hang_up = noisy_hang_up,
};
