#include "access.h"

#include <sys/param.h>

#include "link.h"
#include "util/macros.h"
#include "work.h"

struct access {
	TAILQ_ENTRY(access) in_order;
	uint64_t ticket;
	bool write;
	struct place place;
	struct dconn_blob *local;
	size_t posted, completed; /* in bytes */
};

static void destroy(struct access *access)
{
	dconn_blob_release(access->local);
	free(access);
}

void accesses_clear(struct accesses *accesses)
{
	for (struct access *access = TAILQ_FIRST(&accesses->in_order), *next; access;
	     access = next) {
		next = TAILQ_NEXT(access, in_order);
		destroy(access);
	}
	TAILQ_INIT(&accesses->in_order);
	accesses->next = NULL;
}

static bool post_piece(struct link *link, struct access *access)
{
	const size_t size = MIN(access->local->size - access->posted, CHUNK_SIZE);
	const struct place place = { access->place.address + access->posted, access->place.key };
	struct buffer *buffer = work_take(link, FOR_ACCESS, size);

	if (!buffer)
		return false;
	if (access->write)
		memcpy(buffer->bytes, access->local->bytes + access->posted, size);
	access->posted += size;
	work_transfer(buffer, access->write ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, place);
	return true;
}

void accesses_post(struct link *link)
{
	struct accesses *accesses = &link->accesses;

	while (accesses->next && post_piece(link, accesses->next))
		if (accesses->next->posted == accesses->next->local->size)
			accesses->next = TAILQ_NEXT(accesses->next, in_order);
}

void accesses_on_piece(struct link *link, const struct buffer *buffer)
{
	struct dconn_transport *transport = link->transport;
	struct access *access = TAILQ_FIRST(&link->accesses.in_order);

	if (!access->write)
		memcpy(access->local->bytes + access->completed, buffer->bytes, buffer->size);
	access->completed += buffer->size;
	if (access->completed < access->local->size)
		return;
	TAILQ_REMOVE(&link->accesses.in_order, access, in_order);
	pthread_mutex_unlock(&transport->lock);
	transport->host->accessed(transport->host, &link->base, access->ticket, true);
	destroy(access);
	pthread_mutex_lock(&transport->lock);
}

/* Returns NULL, or the reason to drop the link. */
static const char *queue(struct accesses *accesses, const struct dconn_access *request)
{
	if (request->key->size != PLACE_SIZE)
		return "the peer's key is malformed";
	struct access *access = malloc(sizeof(*access));

	if (!access)
		return "no memory for an access";
	*access = (struct access){ .ticket = request->ticket,
				   .write = request->write,
				   .place = load_place(request->key->bytes),
				   .local = dconn_blob_hold(request->local) };
	access->place.address += request->offset;
	TAILQ_INSERT_TAIL(&accesses->in_order, access, in_order);
	if (!accesses->next)
		accesses->next = access;
	return NULL;
}

void verbs_access(struct dconn_link *base, const struct dconn_access *request)
{
	struct link *link = CONTAINER_OF(base, struct link, base);

	pthread_mutex_lock(&link->transport->lock);
	const char *why = queue(&link->accesses, request);

	if (why)
		link_fail(link, why);
	else
		work_post(link);
	pthread_mutex_unlock(&link->transport->lock);
}
