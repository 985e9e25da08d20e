#include "pool.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A work id is: uses (32 bits), pool (8), index (24). */
#define USES_SHIFT 32
#define POOL_SHIFT 24
#define INDEX_MASK ((UINT32_C(1) << POOL_SHIFT) - 1)

int pool_open(struct pool *pool, struct ibv_pd *domain, const struct pool_shape *shape)
{
	const size_t size = pool_size(shape);
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return errno;
	pool->shape = *shape;
	pool->memory = memory;
	pool->buffers = calloc(shape->count, sizeof(*pool->buffers));
	/*
	 * Before Linux 5.12, copy-on-write after a fork could leave the device using the child's
	 * pages.
	 */
	if (!pool->buffers || madvise(memory, size, MADV_DONTFORK) != 0)
		return errno;
	pool->region = ibv_reg_mr_iova2(domain, memory, size, (uintptr_t)memory, shape->access);
	if (!pool->region)
		return errno;
	for (size_t i = 0; i < shape->count; i++) {
		pool->buffers[i].pool = pool;
		pool->buffers[i].bytes = pool->memory + i * shape->buffer_size;
		buffer_release(&pool->buffers[i]);
	}
	return 0;
}

void pool_close(struct pool *pool)
{
	if (pool->region)
		ibv_dereg_mr(pool->region);
	if (pool->memory)
		munmap(pool->memory, pool_size(&pool->shape));
	free(pool->buffers);
}

struct buffer *pool_take(struct pool *pool, uint32_t reserve, struct link *link,
			 enum purpose purpose)
{
	struct buffer *buffer = SLIST_FIRST(&pool->spares);

	if (pool->spare_count <= reserve)
		return NULL;
	SLIST_REMOVE_HEAD(&pool->spares, spare);
	pool->spare_count--;
	buffer->link = link;
	buffer->purpose = purpose;
	return buffer;
}

void pool_reclaim(struct pool *pool, const struct link *link)
{
	for (size_t i = 0; i < pool->shape.count; i++)
		if (pool->buffers[i].link == link)
			buffer_release(&pool->buffers[i]);
}

void buffer_release(struct buffer *buffer)
{
	buffer->link = NULL;
	buffer->uses++;
	SLIST_INSERT_HEAD(&buffer->pool->spares, buffer, spare);
	buffer->pool->spare_count++;
}

struct ibv_sge buffer_span(const struct buffer *buffer, uint32_t size)
{
	return (struct ibv_sge){ (uintptr_t)buffer->bytes, size, buffer->pool->region->lkey };
}

uint64_t buffer_work_id(const struct buffer *buffer)
{
	const struct pool *pool = buffer->pool;

	return (uint64_t)buffer->uses << USES_SHIFT | (uint64_t)pool->shape.id << POOL_SHIFT |
	       (uint64_t)(buffer - pool->buffers);
}

struct buffer *buffer_of_work(struct pool *pools, uint64_t work_id)
{
	struct buffer *buffer =
		&pools[(uint8_t)(work_id >> POOL_SHIFT)].buffers[work_id & INDEX_MASK];

	return buffer->uses == work_id >> USES_SHIFT ? buffer : NULL;
}
