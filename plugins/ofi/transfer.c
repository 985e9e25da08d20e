/*
 * Reads and writes: libdconn's accesses, and our own fetches of offered payloads. One that is
 * larger than the provider's largest message goes in pieces, one after another.
 */
#include <rdma/fi_rma.h>

#include "link.h"
#include "util/clock.h"
#include "util/macros.h"

#define MOST_TRANSFERS 32
/* No fetch starts while this much is in flight. It fills the wire, and keeps memory use low. */
#define MOST_FETCHED_BYTES ((size_t)4 << 20)
/* Fetches between two answers that free offers. Well below a sender's limit of open offers. */
#define FETCHES_PER_ANSWER 6
#define DRAIN_MS 1000
#define DRAIN_NAP_MS 10

enum transfer_kind {
	TRANSFER_FETCH,
	TRANSFER_READ,
	TRANSFER_WRITE,
};

enum stage {
	STAGE_READY, /* for its next piece */
	STAGE_POSTED,
	STAGE_ABANDONED, /* posted, and nobody waits for it */
	STAGE_DONE,
};

struct transfer {
	struct operation operation;
	TAILQ_ENTRY(transfer) entry;
	struct link *link;
	enum transfer_kind kind;
	enum stage stage;
	size_t size;
	struct dconn_blob *local; /* a fetch gets it when it starts */
	struct fid_mr *region;    /* of `local` */
	struct place remote;
	size_t moved;                      /* once the posted piece has ended */
	uint64_t ticket;                   /* of an access; for a fetch, its offer's number */
	uint8_t header[DCONN_HEADER_SIZE]; /* of a fetch */

	/* Of the posted piece. Under FI_ASYNC_IOV the provider may read them until it has ended. */
	struct iovec local_piece;
	struct fi_rma_iov remote_piece;
	void *descriptor;
};

static void transfer_destroy(struct transfer *transfer)
{
	CLOSE_FID(transfer->region);
	dconn_blob_release(transfer->local);
	free(transfer);
}

static void destroy_all(struct transfers *transfers)
{
	for (struct transfer *transfer = TAILQ_FIRST(transfers), *next; transfer; transfer = next) {
		next = TAILQ_NEXT(transfer, entry);
		transfer_destroy(transfer);
	}
	TAILQ_INIT(transfers);
}

static unsigned *count_of_posted(const struct transfer *transfer)
{
	struct dconn_transport *transport = transfer->link->transport;

	return transfer->kind == TRANSFER_WRITE ? &transport->posted_writes
						: &transport->posted_reads;
}

/* Ending. */

static void finish_fetch(struct link *link, struct transfer *fetch)
{
	struct traffic *traffic = &link->traffic;

	if (!inbox_add(link->transport, fetch->header, fetch->local))
		link_fail(link, FI_ENOMEM);
	traffic->fetched_bytes -= fetch->size;
	link->audit.taken = fetch->ticket + 1;
	if (++traffic->fetches % FETCHES_PER_ANSWER == 0 ||
	    (!traffic->fetched_bytes && TAILQ_EMPTY(&traffic->waiting)))
		link->audit.owes_answer = true;
	transfer_destroy(fetch);
}

/* Retires transfers in the order of their start, because `taken` covers all earlier fetches. */
static void retire(struct link *link)
{
	struct traffic *traffic = &link->traffic;

	for (struct transfer *transfer = TAILQ_FIRST(&traffic->active), *next;
	     transfer && transfer->stage == STAGE_DONE; transfer = next) {
		next = TAILQ_NEXT(transfer, entry);
		TAILQ_REMOVE(&traffic->active, transfer, entry);
		traffic->count--;
		if (transfer->kind == TRANSFER_FETCH)
			finish_fetch(link, transfer);
		else
			TAILQ_INSERT_TAIL(&traffic->completed, transfer, entry);
	}
}

/* A provider gives up its connection over any failed transfer, so that fails the link. */
static void on_piece_ended(struct operation *operation, int error, size_t size)
{
	struct transfer *transfer = CONTAINER_OF(operation, struct transfer, operation);
	struct link *link = transfer->link;

	(*count_of_posted(transfer))--;
	if (transfer->stage == STAGE_ABANDONED) {
		TAILQ_REMOVE(&link->traffic.abandoned, transfer, entry);
		transfer_destroy(transfer);
		return;
	}
	transfer->stage = !error && transfer->moved == transfer->size ? STAGE_DONE : STAGE_READY;
	if (error)
		link_fail(link, error);
	retire(link);
	link_set_due(link);
}

bool transfers_take_completion(struct link *link, struct completion *completion)
{
	struct transfer *access = TAILQ_FIRST(&link->traffic.completed);

	if (!access)
		return false;
	*completion = (struct completion){ access->ticket, access->moved == access->size };
	TAILQ_REMOVE(&link->traffic.completed, access, entry);
	transfer_destroy(access);
	return true;
}

void transfers_hang_up(struct link *link)
{
	struct traffic *traffic = &link->traffic;

	for (struct transfer *transfer = TAILQ_FIRST(&traffic->active), *next; transfer;
	     transfer = next) {
		next = TAILQ_NEXT(transfer, entry);
		if (transfer->stage == STAGE_POSTED) {
			transfer->stage = STAGE_ABANDONED;
			TAILQ_REMOVE(&traffic->active, transfer, entry);
			TAILQ_INSERT_TAIL(&traffic->abandoned, transfer, entry);
		}
	}
	destroy_all(&traffic->waiting);
	destroy_all(&traffic->active);
	destroy_all(&traffic->completed);
	traffic->count = 0;
	traffic->fetched_bytes = 0;
}

void transfers_free(struct link *link)
{
	destroy_all(&link->traffic.abandoned);
}

/* NULL if none ends for a moment. */
static struct operation *await_operation(struct fid_cq *completions)
{
	struct fi_cq_err_entry failure = { 0 };
	struct fi_cq_msg_entry entry;
	const ssize_t count = fi_cq_sread(completions, &entry, 1, NULL, DRAIN_NAP_MS);

	if (count == -FI_EAVAIL && fi_cq_readerr(completions, &failure, 0) == 1)
		return failure.op_context;
	return count == 1 ? entry.op_context : NULL;
}

void transfers_drain(struct dconn_transport *transport)
{
	const uint64_t deadline_ms = clock_ms() + DRAIN_MS;

	while (transport->posted_reads && provider_uses_sockets(transport->fabric.info) &&
	       clock_ms() < deadline_ms) {
		struct operation *operation = await_operation(transport->fabric.completions);

		if (operation && operation->end == on_piece_ended)
			on_piece_ended(operation, FI_ECANCELED, 0);
	}
}

/* Starting. */

static int post_piece(struct transfer *transfer)
{
	struct link *link = transfer->link;
	const struct fabric *fabric = &link->transport->fabric;
	const size_t left = transfer->size - transfer->moved;
	const size_t most = fabric->info->ep_attr->max_msg_size;
	const size_t size = left < most ? left : most;

	transfer->local_piece = (struct iovec){ transfer->local->bytes + transfer->moved, size };
	transfer->remote_piece = (struct fi_rma_iov){ transfer->remote.address + transfer->moved,
						      size, transfer->remote.key };
	transfer->descriptor = fabric_descriptor(transfer->region);
	const struct fi_msg_rma message = {
		.msg_iov = &transfer->local_piece,
		.desc = &transfer->descriptor,
		.iov_count = 1,
		.addr = link->handle,
		.rma_iov = &transfer->remote_piece,
		.rma_iov_count = 1,
		.context = &transfer->operation,
	};
	const ssize_t result = transfer->kind == TRANSFER_WRITE
				       ? fi_writemsg(fabric->endpoint, &message,
						     FI_COMPLETION | FI_DELIVERY_COMPLETE)
				       : fi_readmsg(fabric->endpoint, &message, FI_COMPLETION);

	if (result)
		return (int)result;
	transfer->stage = STAGE_POSTED;
	(*count_of_posted(transfer))++;
	transfer->moved += size;
	progress_on_posted(link->transport);
	stall_end(link);
	return 0;
}

static int prepare(struct transfer *transfer)
{
	if (!transfer->local)
		transfer->local = dconn_blob_create(transfer->size);
	if (!transfer->local)
		return -FI_ENOMEM;
	return fabric_register(
		&transfer->link->transport->fabric, transfer->local->bytes, transfer->size,
		transfer->kind == TRANSFER_WRITE ? FI_WRITE : FI_READ, &transfer->region);
}

/* An access whose memory cannot be registered ends undone, and libdconn repeats it by messages. */
static int start_transfer(struct link *link, struct transfer *transfer)
{
	struct traffic *traffic = &link->traffic;
	const int result = prepare(transfer);

	if (result && transfer->kind == TRANSFER_FETCH)
		return result;
	TAILQ_REMOVE(&traffic->waiting, transfer, entry);
	if (result) {
		TAILQ_INSERT_TAIL(&traffic->completed, transfer, entry);
		link_set_due(link);
		return 0;
	}
	TAILQ_INSERT_TAIL(&traffic->active, transfer, entry);
	traffic->count++;
	if (transfer->kind == TRANSFER_FETCH)
		traffic->fetched_bytes += transfer->size;
	return post_piece(transfer);
}

static bool next_may_start(const struct traffic *traffic)
{
	const struct transfer *next = TAILQ_FIRST(&traffic->waiting);

	return next && traffic->count < MOST_TRANSFERS &&
	       (next->kind != TRANSFER_FETCH || traffic->fetched_bytes < MOST_FETCHED_BYTES);
}

int transfers_pump(struct link *link)
{
	struct traffic *traffic = &link->traffic;
	struct transfer *transfer;
	int result = 0;

	TAILQ_FOREACH(transfer, &traffic->active, entry)
		if (!result && transfer->stage == STAGE_READY)
			result = post_piece(transfer);
	while (!result && next_may_start(traffic))
		result = start_transfer(link, TAILQ_FIRST(&traffic->waiting));
	return result;
}

/* Queues a copy of `model`, and takes a reference to its `local`. */
static void enqueue(struct link *link, const struct transfer *model)
{
	struct transfer *transfer = malloc(sizeof(*transfer));

	if (!transfer) {
		link_fail(link, FI_ENOMEM);
		return;
	}
	*transfer = *model;
	transfer->operation.end = on_piece_ended;
	transfer->link = link;
	dconn_blob_hold(transfer->local);
	TAILQ_INSERT_TAIL(&link->traffic.waiting, transfer, entry);
}

/* Only a greeting is admitted from a peer that we have not dialled, and none is this large. */
void transfers_fetch(struct link *link, const struct packet *offer)
{
	struct transfer fetch = { .kind = TRANSFER_FETCH,
				  .size = offer->payload.size,
				  .remote = offer->place,
				  .ticket = offer->number };

	if (!link->in_use)
		return;
	memcpy(fetch.header, offer->header, DCONN_HEADER_SIZE);
	enqueue(link, &fetch);
	link_set_due(link);
}

void link_access(struct dconn_link *base, const struct dconn_access *access)
{
	struct link *link = CONTAINER_OF(base, struct link, base);
	const uint8_t *key = access->key->bytes;
	const struct transfer transfer = {
		.kind = access->write ? TRANSFER_WRITE : TRANSFER_READ,
		.size = access->local->size,
		.local = access->local,
		.remote = { load_u64(key) + access->offset, load_u64(key + sizeof(uint64_t)) },
		.ticket = access->ticket,
	};

	pthread_mutex_lock(&link->transport->lock);
	if (access->key->size == WINDOW_KEY_SIZE)
		enqueue(link, &transfer);
	else
		link_fail(link, FI_EKEYREJECTED);
	link_pump(link);
	pthread_mutex_unlock(&link->transport->lock);
}
