#include "lib/rma/transfer.h"

#include <event2/event.h>

#include "lib/core/members.h"
#include "lib/rma/access.h"

/* A caller's arguments. The pointers to its input are good only during the call. */
struct order {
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
	struct order order;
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

/* Unlocked, since it copies the data. A failure is left in the access. */
static void prepare_access(struct transfer *transfer, uint32_t index)
{
	const struct order *order = &transfer->order;
	struct access *access = &transfer->accesses[index];
	const size_t start = order->same_for_all ? 0 : index * order->size;

	*access = (struct access){ .transfer = transfer,
.on_ended = on_access_ended,
				   .mode = order->mode,
				   .background = order->background,
				   .size = order->size };
	if (!handle_decode(&order->handles[index], transfer->memory->dc->options.nodes,
			   &access->place) ||
	    (order->members && access->place.owner != order->members[index])) {
		access->status = DCONN_ESTALE;
	} else if (order->mode == MODE_WRITE) {
		access->data = note_blob_create(start ? order->source + start : order->source,
						order->size);
		access->status = access->data ? DCONN_OK : DCONN_ENOMEM;
	}
	access->place.offset = order->offset;
}

static struct transfer *create(struct memory *memory, const struct order *order)
{
	struct transfer *transfer =
		malloc(sizeof(*transfer) + order->count * sizeof(struct access));

	if (!transfer)
		return NULL;
	*transfer =
		(struct transfer){ .memory = memory, .order = *order, .remaining = order->count };
	for (uint32_t i = 0; i < order->count; i++)
		prepare_access(transfer, i);
	return transfer;
}

static void destroy(struct transfer *transfer)
{
	for (uint32_t i = 0; i < transfer->order.count; i++)
		dconn_blob_release(transfer->accesses[i].data);
	free(transfer);
}

static void announce(struct transfer *transfer)
{
	const struct order order = transfer->order;
	dconn_status status = DCONN_OK;

	for (uint32_t i = 0; i < order.count; i++) {
		const struct access *access = &transfer->accesses[i];

		if (access->status == DCONN_OK && order.target)
			memcpy(order.target + i * order.size, access->data->bytes, order.size);
		if (order.statuses)
			order.statuses[i] = access->status;
		if (status == DCONN_OK)
			status = access->status;
	}
	destroy(transfer);
	order.done(order.context, status);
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

/* A single access that finds no room fails its call. Any other failure is for `done`. */
static dconn_status start_accesses(struct transfer *transfer)
{
	for (uint32_t i = 0; i < transfer->order.count; i++) {
		struct access *access = &transfer->accesses[i];
		dconn_status status = access->status;

		if (status == DCONN_OK)
			status = access_start(transfer->memory, access);
		if (status == DCONN_OK)
			continue;
		if (!transfer->order.members && (status == DCONN_EFULL || status == DCONN_ENOMEM))
			return status;
		access->status = status;
		on_access_ended(access);
	}
	return DCONN_OK;
}

static dconn_status start(struct dconn *dc, const struct order *order)
{
	struct transfer *transfer;
	dconn_status status;

	if (!order->count || !order->handles || !order->done ||
	    (order->size && !order->source && !order->target))
		return DCONN_EINVAL;
	if (order->size > DCONN_MAX_MESSAGE)
		return DCONN_ETOOBIG;
	if (dc->closing)
		return DCONN_ECANCELED;
	transfer = create(dc->memory, order);
	if (!transfer)
		return DCONN_ENOMEM;
	pthread_mutex_lock(&dc->memory->lock);
	status = start_accesses(transfer);
	pthread_mutex_unlock(&dc->memory->lock);
	if (status != DCONN_OK)
		destroy(transfer);
	return status;
}

static dconn_status start_for_members(struct dconn *dc, const struct order *order)
{
	uint32_t index;
	const dconn_status status = members_find_self(dc, order->members, order->count, &index);

	return status == DCONN_OK ? start(dc, order) : status;
}

static struct order single(enum mode mode, const struct dconn_handle *handle, uint64_t offset,
			   size_t size, dconn_done_fn *done, void *context)
{
	return (struct order){ .mode = mode,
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
	struct order order = single(MODE_WRITE, handle, offset, size, done, context);

	order.source = data;
	return start(dc, &order);
}

dconn_status dconn_read(struct dconn *dc, const struct dconn_handle *handle, uint64_t offset,
			void *data, size_t size, dconn_done_fn *done, void *context)
{
	struct order order = single(MODE_READ, handle, offset, size, done, context);

	order.target = data;
	return start(dc, &order);
}

dconn_status transfer_write_in_background(struct dconn *dc, const struct dconn_handle *handle,
					uint64_t offset, const void *data, size_t size,
					dconn_done_fn *done, void *context)
{
	struct order order = single(MODE_WRITE, handle, offset, size, done, context);

	order.source = data;
	order.background = true;
	return start(dc, &order);
}

dconn_status transfer_read_in_background(struct dconn *dc, const struct dconn_handle *handle,
				       uint64_t offset, void *data, size_t size,
				       dconn_done_fn *done, void *context)
{
	struct order order = single(MODE_READ, handle, offset, size, done, context);

	order.target = data;
	order.background = true;
	return start(dc, &order);
}

dconn_status dconn_scatter(struct dconn *dc, const dconn_node *members,
			   const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			   const void *data, size_t size, dconn_status *statuses,
			   dconn_done_fn *done, void *context)
{
	const struct order order = { .mode = MODE_WRITE,
				     .members = members,
				     .handles = handles,
				     .count = count,
				     .offset = offset,
				     .size = size,
				     .source = data,
				     .statuses = statuses,
				     .done = done,
				     .context = context };

	return start_for_members(dc, &order);
}

dconn_status dconn_multicast(struct dconn *dc, const dconn_node *members,
			     const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			     const void *data, size_t size, dconn_status *statuses,
			     dconn_done_fn *done, void *context)
{
	const struct order order = { .mode = MODE_WRITE,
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

	return start_for_members(dc, &order);
}

dconn_status dconn_gather(struct dconn *dc, const dconn_node *members,
			  const struct dconn_handle *handles, uint32_t count, uint64_t offset,
			  void *data, size_t size, dconn_status *statuses, dconn_done_fn *done,
			  void *context)
{
	const struct order order = { .mode = MODE_READ,
				     .members = members,
				     .handles = handles,
				     .count = count,
				     .offset = offset,
				     .size = size,
				     .target = data,
				     .statuses = statuses,
				     .done = done,
				     .context = context };

	return start_for_members(dc, &order);
}
