/*
 * Memory that peers can put to and get from. UCX cannot take a key back from a transfer that has
 * begun, and on sockets it checks none, so bounds and rights are libdconn's to check.
 */
#include <string.h>

#include "transport.h"
#include "util/text.h"
#include "util/wire.h"

struct dconn_window {
	struct dconn_transport *transport;
	ucp_mem_h memory;
};

static ucs_status_t pack_key(const struct dconn_window *window, const uint8_t *base,
			     struct dconn_key *key)
{
	void *rkey;
	size_t size;
	const ucs_status_t status =
		ucp_rkey_pack(window->transport->context.ucp, window->memory, &rkey, &size);

	if (status != UCS_OK)
		return status;
	const bool fits = size <= sizeof(key->bytes) - KEY_RKEY_AT;

	if (fits) {
		store_u64(key->bytes, (uintptr_t)base);
		memcpy(key->bytes + KEY_RKEY_AT, rkey, size);
		key->size = KEY_RKEY_AT + size;
	}
	ucp_rkey_buffer_release(rkey);
	return fits ? UCS_OK : UCS_ERR_BUFFER_TOO_SMALL;
}

static bool map(struct dconn_window *window, const ucp_mem_map_params_t *params,
		struct dconn_key *key, struct dconn_error *error)
{
	ucp_context_h ucp = window->transport->context.ucp;
	ucs_status_t status = ucp_mem_map(ucp, params, &window->memory);

	if (status == UCS_OK) {
		status = pack_key(window, params->address, key);
		if (status != UCS_OK)
			ucp_mem_unmap(ucp, window->memory);
	}
	return status == UCS_OK ||
	       error_set(error, "UCX cannot register %zu bytes: %s", params->length,
			 log_first_error(ucs_status_string(status)));
}

struct dconn_window *window_expose(struct dconn_transport *transport, uint8_t *base, size_t size,
				   bool writable, struct dconn_key *key, struct dconn_error *error)
{
	const ucp_mem_map_params_t params = {
		.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
			      UCP_MEM_MAP_PARAM_FIELD_PROT,
		.address = base,
		.length = size,
		.prot = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_LOCAL_WRITE |
			UCP_MEM_MAP_PROT_REMOTE_READ |
			(writable ? UCP_MEM_MAP_PROT_REMOTE_WRITE : 0),
	};
	struct dconn_window *window = malloc(sizeof(*window));

	if (!window) {
		error_set(error, "out of memory");
		return NULL;
	}
	window->transport = transport;
	transport_lock(transport);
	const bool mapped = map(window, &params, key, error);

	transport_unlock(transport);
	if (mapped)
		return window;
	free(window);
	return NULL;
}

void window_withdraw(struct dconn_window *window)
{
	transport_lock(window->transport);
	ucp_mem_unmap(window->transport->context.ucp, window->memory);
	transport_unlock(window->transport);
	free(window);
}
