#include "lib/rma/access.h"

#include "lib/rma/native.h"
#include "lib/rma/remote.h"
#include "lib/rma/serve.h"

static struct trailer request_for(const struct access *access)
{
	return (struct trailer){ RMA_ACCESS,
				 access->mode,
				 .background = access->background,
				 .region = access->place.region,
				 .ticket = access->ticket,
				 .offset = access->place.offset,
				 .number = access->size };
}

static bool start_natively(struct remote *remote, struct access *access)
{
	if (!native_is_possible(remote, &access->place, access->mode, access->size))
		return false;
	if (access->mode == MODE_READ)
		access->data = dconn_blob_create(access->size);
	if (access->data)
		access->ticket = native_start(remote, &access->place, access->mode, access->data,
					      access->background);
	if (access->ticket)
		TAILQ_INSERT_TAIL(&remote->native, access, under_way);
	return access->ticket != 0;
}

/* After a native attempt the backend may still hold the blob, so the message needs another. */
static struct dconn_blob *take_data(struct access *access)
{
	struct dconn_blob *old = access->data, *data;

	access->data = NULL;
	if (access->mode == MODE_READ)
		data = trailer_blob_create(NULL, 0);
	else if (access->ticket)
		data = trailer_blob_create(old->bytes, access->size);
	else
		return old;
	dconn_blob_release(old);
	return data;
}

static dconn_status start_by_message(struct remote *remote, struct access *access, bool refused)
{
	struct dconn_blob *data = take_data(access);
	struct trailer request;
	dconn_status status;

	access->ticket = ++remote->memory->tickets;
	request = request_for(access);
	request.refused = refused;
	status = remote_send(remote, &request, data);
	if (status == DCONN_OK)
		TAILQ_INSERT_TAIL(&remote->by_message, access, under_way);
	return status;
}

static dconn_status start_at_peer(struct remote *remote, struct access *access)
{
	dconn_status status = DCONN_OK;

	if (!access->background && (remote->access_count >= DCONN_QUEUE_ACCESSES ||
				    remote->access_bytes >= DCONN_QUEUE_BYTES))
		return DCONN_EFULL;
	if (!start_natively(remote, access))
		status = start_by_message(remote, access, false);
	if (status == DCONN_OK && !access->background) {
		remote->access_count++;
		remote->access_bytes += access->size;
	}
	return status;
}

dconn_status access_start(struct memory *memory, struct access *access)
{
	const struct trailer request = request_for(access);
	struct remote *remote;

	if (access->place.owner == memory->dc->options.self) {
		access->status = serve_self(memory, &request, &access->data);
		access->on_ended(access);
		return DCONN_OK;
	}
	remote = remote_get(memory, access->place.owner);
	return remote ? start_at_peer(remote, access) : DCONN_ENOMEM;
}

/* The access must already have left `native` and `by_message`. */
static void end(struct remote *remote, struct access *access, dconn_status status)
{
	if (!access->background) {
		remote->access_count--;
		remote->access_bytes -= access->size;
	}
	access->status = status;
	access->on_ended(access);
}

/* Accesses end in about the order in which they began, so the search is short. */
static struct access *find(const struct accesses *list, uint64_t ticket)
{
	struct access *access;

	TAILQ_FOREACH(access, list, under_way)
		if (access->ticket == ticket)
			break;
	return access;
}

void access_on_result(struct remote *remote, const struct trailer *result,
		      struct dconn_blob *message, size_t data_size)
{
	struct access *access = find(&remote->by_message, result->ticket);
	dconn_status status = result->status;

	if (!access)
		return;
	TAILQ_REMOVE(&remote->by_message, access, under_way);
	if (status == DCONN_OK && access->mode == MODE_READ) {
		access->data = dconn_blob_hold(message);
		status = data_size == access->size ? DCONN_OK : DCONN_EBOUNDS;
	}
	end(remote, access, status);
}

static void leave_native(struct remote *remote, struct access *access)
{
	TAILQ_REMOVE(&remote->native, access, under_way);
	if (!access->background)
		native_on_ended(remote->memory, access->ticket);
}

static void repeat(struct remote *remote, struct access *access, bool refused)
{
	dconn_status status;

	leave_native(remote, access);
	status = start_by_message(remote, access, refused);
	if (status != DCONN_OK)
		end(remote, access, status);
}

bool access_on_native_end(struct remote *remote, uint64_t ticket, bool done)
{
	struct access *access = find(&remote->native, ticket);

	if (!access)
		return false;
	if (done) {
		leave_native(remote, access);
		end(remote, access, DCONN_OK);
	} else {
		native_forget(remote, &access->place.region, access->mode);
		repeat(remote, access, true);
	}
	return true;
}

bool accesses_native_channel(const struct remote *remote, enum channel *channel)
{
	const struct access *access;

	*channel = CHANNEL_BACKGROUND_MEMORY;
	TAILQ_FOREACH(access, &remote->native, under_way)
		if (!access->background)
			*channel = CHANNEL_MEMORY;
	return !TAILQ_EMPTY(&remote->native);
}

void accesses_on_link_lost(struct remote *remote)
{
	while (!TAILQ_EMPTY(&remote->native))
		repeat(remote, TAILQ_FIRST(&remote->native), false);
}

void accesses_fail(struct remote *remote, dconn_status status)
{
	struct access *access;

	while ((access = TAILQ_FIRST(&remote->native))) {
		leave_native(remote, access);
		end(remote, access, status);
	}
	while ((access = TAILQ_FIRST(&remote->by_message))) {
		TAILQ_REMOVE(&remote->by_message, access, under_way);
		end(remote, access, status);
	}
}
