/* A fixed number of registered buffers of one size. Under the transport's lock. */
#ifndef DCONN_VERBS_POOL_H
#define DCONN_VERBS_POOL_H

#include <infiniband/verbs.h>
#include <sys/queue.h>

#include <dconn/dconn.h>

enum purpose {
	FOR_DATAGRAM, /* of the connection manager */
	FOR_PACKET,
	FOR_GOODBYE, /* a link's last packet */
	FOR_OFFER,   /* the peer reads it; no work request of ours names it */
	FOR_PULL,    /* the target of a read of the peer's offer */
	FOR_ACCESS,
};

struct buffer {
	struct pool *pool;
	uint8_t *bytes;
	uint32_t uses; /* a generation count, to recognise the completion of an earlier use */
	SLIST_ENTRY(buffer) spare;

	/* Set by the code that took the buffer. */
	struct link *link;
	enum purpose purpose;
	uint32_t size;
};

struct pool_shape {
	uint8_t id;
	uint32_t count, buffer_size;
	unsigned access; /* a set of enum ibv_access_flags */
};

struct pool {
	struct pool_shape shape;
	uint8_t *memory;
	struct ibv_mr *region;
	struct buffer *buffers;
	SLIST_HEAD(, buffer) spares;
	uint32_t spare_count;
};

static inline size_t pool_size(const struct pool_shape *shape)
{
	return (size_t)shape->count * shape->buffer_size;
}

/* `pool` starts as { 0 }, and is closed also after a failure. Returns an errno, or 0. */
int pool_open(struct pool *pool, struct ibv_pd *domain, const struct pool_shape *shape);
void pool_close(struct pool *pool);
/* NULL unless more than `reserve` buffers are spare. */
struct buffer *pool_take(struct pool *pool, uint32_t reserve, struct link *link,
			 enum purpose purpose);
/* Takes back all that `link` holds, once the device is done with its queue pair. */
void pool_reclaim(struct pool *pool, const struct link *link);

void buffer_release(struct buffer *buffer);
struct ibv_sge buffer_span(const struct buffer *buffer, uint32_t size);
/* The id for a work request. */
uint64_t buffer_work_id(const struct buffer *buffer);
/* `pools` is indexed by their ids. NULL if the buffer was reclaimed since. */
struct buffer *buffer_of_work(struct pool *pools, uint64_t work_id);

#endif
