/*
 * Memory that peers can read and write. Closing a registration need not stop a transfer that has
 * begun, and a provider may keep it in a cache, so we do not claim to revoke.
 */
#include "transport.h"
#include "util/text.h"

struct dconn_window {
	struct dconn_transport *transport;
	struct fid_mr *region;
};

static int map(struct dconn_window *window, uint8_t *base, size_t size, bool writable,
	       struct dconn_key *key)
{
	struct fabric *fabric = &window->transport->fabric;
	const uint64_t access = FI_REMOTE_READ | (writable ? FI_REMOTE_WRITE : 0);
	const int result = fabric_register(fabric, base, size, access, &window->region);

	if (result)
		return result;
	const struct place place = fabric_place(fabric, window->region, base);

	store_u64(key->bytes, place.address);
	store_u64(key->bytes + sizeof(place.address), place.key);
	key->size = WINDOW_KEY_SIZE;
	return 0;
}

struct dconn_window *window_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error)
{
	struct dconn_window *window = malloc(sizeof(*window));

	if (!window) {
		error_set(error, "out of memory");
		return NULL;
	}
	window->transport = transport;
	pthread_mutex_lock(&transport->lock);
	const int result = map(window, base, size, writable, key);

	pthread_mutex_unlock(&transport->lock);
	if (!result)
		return window;
	error_set(error, "libfabric cannot register %zu bytes: %s", size,
		  fabric_memory_failure(&transport->fabric, result).text);
	free(window);
	return NULL;
}

void window_withdraw(struct dconn_window *window)
{
	pthread_mutex_lock(&window->transport->lock);
	CLOSE_FID(window->region);
	pthread_mutex_unlock(&window->transport->lock);
	free(window);
}
