#include "lib/rma/serve.h"

#include "lib/rma/counter.h"
#include "lib/rma/permission.h"
#include "lib/rma/remote.h"

/* `remote` is NULL for the owner itself. A read that succeeds leaves its bytes in *read. */
static dconn_status perform(struct dconn_region *region, struct remote *remote,
			    const struct trailer *request, const uint8_t *data,
			    struct dconn_blob **read)
{
	const size_t size = (size_t)request->number;

	if (!region || region->kind == REGION_COUNTERS)
		return DCONN_ESTALE;
	if (!range_fits(request->offset, size, region->size))
		return DCONN_EBOUNDS;
	if (remote && !permission_allows(region, remote, request->mode))
		return DCONN_EDENIED;
	if (request->mode == MODE_WRITE) {
		region_store(region, request->offset, data, size);
		return DCONN_OK;
	}
	*read = trailer_blob_create(NULL, size);
	if (!*read)
		return DCONN_ENOMEM;
	region_load(region, request->offset, (*read)->bytes, size);
	return DCONN_OK;
}

void serve_access(struct remote *remote, const struct trailer *request, const uint8_t *data)
{
	struct dconn_region *region = region_find(remote->memory, &request->region);
	struct trailer result = { RMA_RESULT, .background = request->background,
				  .ticket = request->ticket };
	struct dconn_blob *read = NULL;

	/* First, so that the failed native attempt cannot land after this repeat of it. */
	if (region && request->refused)
		permission_retract_key(region, remote, request->mode);
	result.status = perform(region, remote, request, data, &read);
	/* Before the result, so that the peer's next access finds the key. */
	if (region && result.status == DCONN_OK && !request->refused)
		permission_offer_key(region, remote, request->mode);
	remote_send(remote, &result, read ? read : trailer_blob_create(NULL, 0));
}

void serve_raise(struct remote *remote, const struct trailer *request)
{
	struct dconn_region *region = region_find(remote->memory, &request->region);

	if (!region || !counter_raise_here(region, request->offset, request->number))
		return;
	if (request->refused)
		permission_retract_key(region, remote, MODE_WRITE);
	else if (permission_offer_key(region, remote, MODE_WRITE))
		counters_on_exposed(remote->memory->counters);
}

dconn_status serve_self(struct memory *memory, const struct trailer *request,
			struct dconn_blob **data)
{
	return perform(region_find(memory, &request->region), NULL, request,
		       request->mode == MODE_WRITE ? (*data)->bytes : NULL, data);
}
