#include "lib/rma/transfer.h"

#include <event2/event.h>

#include "lib/core/members.h"
#include "lib/rma/access.h"

/* A caller's arguments. The pointers to its input are good only during the call. */
struct transfer_request {
	enum mode mode;
	bool background;
	const dconn_node *members; /* NULL for a single access */
	const struct dconn_handle *handles;
	uint32_t count;
	uint64_t offset;
	size_t size;
	const uint8_t *source;
	bool same_for_all; /* else each access has its own part of the source */
	uint8_t *target;
	dconn_status *statuses;
	dconn_done_fn *done;
	void *context;
};

struct transfer {
	STAILQ_ENTRY(transfer) ended;
	struct memory *memory;
	struct transfer_request request;
	uint32_t remaining;
	struct access accesses[];
};

static void on_access_ended(struct access *access)
{
	struct transfer *transfer = access->transfer;

	if (--transfer->remaining)
		return;
	STAILQ_INSERT_TAIL(&transfer->memory->ended, transfer, ended);
	event_active(transfer->memory->announce, 0, 0);
}

/* Runs without the lock, since it copies the data. A failure is stored in `access->status`. */
static void prepare_access(struct transfer *transfer, uint32_t index)
{
	const struct transfer_request *request = &transfer->request;
	struct access *access = &transfer->accesses[index];
	const size_t start = request->same_for_all ? 0 : index * request->size;

	*access = (struct access){ .transfer = transfer,
				   .on_ended = on_access_ended,
				   .mode = request->mode,
				   .background = request->background,
				   .size = request->size };
	if (!handle_decode(&request->handles[index], transfer->memory->dc->options.nodes,
			   &access->place) ||
	    (request->members && access->place.owner != request->members[index])) {
		access->status = DCONN_ESTALE;
	} else if (request->mode == MODE_WRITE) {
		access->data = trailer_blob_create(
			start ? request->source + start : request->source, request->size);
		access->status = access->data ? DCONN_OK : DCONN_ENOMEM;
	}
	access->place.offset = request->offset;
}

static struct transfer *create(struct memory *memory, const struct transfer_request *request)
{
	struct transfer *transfer =
		malloc(sizeof(*transfer) + request->count * sizeof(struct access));

	if (!transfer)
		return NULL;
	*transfer = (struct transfer){ .memory = memory,
				       .request = *request,
				       .remaining = request->count };
	for (uint32_t i = 0; i < request->count; i++)
		prepare_access(transfer, i);
	return transfer;
}

static void destroy(struct transfer *transfer)
{
	for (uint32_t i = 0; i < transfer->request.count; i++)
		dconn_blob_release(transfer->accesses[i].data);
	free(transfer);
}

static void announce(struct transfer *transfer)
{
	const struct transfer_request request = transfer->request;
	dconn_status status = DCONN_OK;

	for (uint32_t i = 0; i < request.count; i++) {
		const struct access *access = &transfer->accesses[i];

		if (access->status == DCONN_OK && request.target)
			memcpy(request.target + i * request.size, access->data->bytes,
			       request.size);
		if (request.statuses)
			request.statuses[i] = access->status;
		if (status == DCONN_OK)
			status = access->status;
	}
	destroy(transfer);
	request.done(request.context, status);
}

void transfers_announce(struct memory *memory)
{
	struct transfer *transfer, *next;

	pthread_mutex_lock(&memory->lock);
	transfer = STAILQ_FIRST(&memory->ended);
	STAILQ_INIT(&memory->ended);
	pthread_mutex_unlock(&memory->lock);
	for (; transfer; transfer = next) {
		next = STAILQ_NEXT(transfer, ended);
		announce(transfer);
	}
}

/* A lone access that finds no room fails the call itself. Other failures are reported to `done`. */
static dconn_status start_accesses(struct transfer *transfer)
{
	for (uint32_t i = 0; i < transfer->request.count; i++) {
		struct access *access = &transfer->accesses[i];
		dconn_status status = access->status;

		if (status == DCONN_OK)
			status = access_start(transfer->memory, access);
		if (status == DCONN_OK)
			continue;
		if (!transfer->request.members && (status == DCONN_EFULL || status == DCONN_ENOMEM))
			return status;
		access->status = status;
		on_access_ended(access);
	}
	return DCONN_OK;
}

static dconn_status start(struct dconn *dc, const struct transfer_request *request)
{
	struct transfer *transfer;
	dconn_status status;

	if (!request->count || !request->handles || !request->done ||
	    (request->size && !request->source && !request->target))
		return DCONN_EINVAL;
	if (request->size > DCONN_MAX_MESSAGE)
		return DCONN_ETOOBIG;
	if (dc->closing)
		return DCONN_ECANCELED;
	transfer = create(dc->memory, request);
	if (!transfer)
		return DCONN_ENOMEM;
	pthread_mutex_lock(&dc->memory->lock);
	status = start_accesses(transfer);
	pthread_mutex_unlock(&dc->memory->lock);
	if (status != DCONN_OK)
		destroy(transfer);
	return status;
}

static dconn_status start_for_members(struct dconn *dc, const struct transfer_request *request)
{
	uint32_t index;
	const dconn_status status = members_find_self(dc, request->members, request->count, &index);

	return status == DCONN_OK ? start(dc, request) : status;
}

static struct transfer_request single(enum mode mode, const struct dconn_handle *handle,
				      uint64_t offset, size_t size, dconn_done_fn *done,
				      void *context)
{
	return (struct transfer_request){ .mode = mode,
					  .handles = handle,
					  .count = 1,
					  .offset = offset,
					  .size = size,
					  .done = done,
					  .context = context };
}

dconn_status dconn_write(struct dconn *dc, const struct dconn_handle *handle, uint64_t offset,
			 const void *data, size_t size, dconn_done_fn *done, void *context)
{
	struct transfer_request request = single(MODE_WRITE, handle, offset, size, done, context);

	request.source = data;
	return start(dc, &request);
}

dconn_status dconn_read(struct dconn *dc, const struct dconn_handle *handle, uint64_t offset,
			void *data, size_t size, dconn_done_fn *done, void *context)
{
	struct transfer_request request = single(MODE_READ, handle, offset, size, done, context);

	request.target = data;
	return start(dc, &request);
}

dconn_status transfer_write_in_background(struct dconn *dc, const struct dconn_handle *handle,
					  uint64_t offset, const void *data, size_t size,
					  dconn_done_fn *done, void *context)
{
	struct transfer_request request = single(MODE_WRITE, handle, offset, size, done, context);

	request.source = data;
	request.background = true;
	return start(dc, &request);
}

dconn_status transfer_read_in_background(struct dconn *dc, const struct dconn_handle *handle,
					 uint64_t offset, void *data, size_t size,
					 dconn_done_fn *done, void *context)
{
	struct transfer_request request = single(MODE_READ, handle, offset, size, done, context);

	request.target = data;
	request.background = true;
	return start(dc, &request);
}

dconn_status dconn_scatter(struct dconn *dc, const dconn_node *members,
			   const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			   const void *data, size_t size, dconn_status *statuses,
			   dconn_done_fn *done, void *context)
{
	const struct transfer_request request = { .mode = MODE_WRITE,
						  .members = members,
						  .handles = handles,
						  .count = count,
						  .offset = offset,
						  .size = size,
						  .source = data,
						  .statuses = statuses,
						  .done = done,
						  .context = context };

	return start_for_members(dc, &request);
}

dconn_status dconn_multicast(struct dconn *dc, const dconn_node *members,
			     const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			     const void *data, size_t size, dconn_status *statuses,
			     dconn_done_fn *done, void *context)
{
	const struct transfer_request request = { .mode = MODE_WRITE,
						  .members = members,
						  .handles = handles,
						  .count = count,
						  .offset = offset,
						  .size = size,
						  .source = data,
						  .same_for_all = true,
						  .statuses = statuses,
						  .done = done,
						  .context = context };

	return start_for_members(dc, &request);
}

dconn_status dconn_gather(struct dconn *dc, const dconn_node *members,
			  const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			  void *data, size_t size, dconn_status *statuses, dconn_done_fn *done,
			  void *context)
{
	const struct transfer_request request = { .mode = MODE_READ,
						  .members = members,
						  .handles = handles,
						  .count = count,
						  .offset = offset,
						  .size = size,
						  .target = data,
						  .statuses = statuses,
						  .done = done,
						  .context = context };

	return start_for_members(dc, &request);
}
