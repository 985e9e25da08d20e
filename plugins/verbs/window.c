#include "window.h"

#include <errno.h>

#include "device/pinning.h"
#include "packet.h"
#include "transport.h"
#include "util/text.h"

/* A region's I/O address and its memory must have the same offset in a page, even a huge one. */
#define ALIGNMENT (UINT64_C(2) << 20)

struct dconn_window {
	struct ibv_mr *region;
};

/*
 * A device hands out the key of a withdrawn region again. So each window gets addresses that no
 * other ever had, and a late access with the old key is out of bounds.
 */
static uint64_t fresh_address(struct dconn_transport *transport, const uint8_t *base, size_t size)
{
	const uint64_t offset = (uintptr_t)base % ALIGNMENT;
	const uint64_t span = ((offset + size) / ALIGNMENT + 1) * ALIGNMENT;

	return ALIGNMENT + atomic_fetch_add(&transport->window_space, span) + offset;
}

struct dconn_window *verbs_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				  bool writable, struct dconn_key *key, struct dconn_error *error)
{
	const unsigned write = writable ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE : 0;
	const uint64_t address = fresh_address(transport, base, size);
	struct dconn_window *window = malloc(sizeof(*window));

	if (!window) {
		error_set(error, "out of memory");
		return NULL;
	}
	window->region = ibv_reg_mr_iova2(transport->domain, base, size, address,
					  IBV_ACCESS_REMOTE_READ | write);
	if (!window->region) {
		pinning_explain(error, "cannot register the memory", errno, size);
		free(window);
		return NULL;
	}
	key->size = PLACE_SIZE;
	store_place(key->bytes, (struct place){ address, window->region->rkey });
	return window;
}

void verbs_withdraw(struct dconn_window *window)
{
	ibv_dereg_mr(window->region);
	free(window);
}
