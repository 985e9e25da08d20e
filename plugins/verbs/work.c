#include "work.h"

#include "link.h"

#define CHUNKS_PER_LINK 4

void work_post(struct link *link)
{
	if (link->phase != LINK_READY)
		return;
	inbox_pull(link);
	outbox_post(link);
	accesses_post(link);
}

void work_defer(struct link *link)
{
	if (!link->is_due)
		TAILQ_INSERT_TAIL(&link->transport->due, link, among_due);
	link->is_due = true;
}

/* Serves each link once. One that still lacks a buffer goes to the end of the queue. */
void work_post_due(struct dconn_transport *transport)
{
	const struct link *last = TAILQ_LAST(&transport->due, due_links);

	for (struct link *link = NULL; link != last;) {
		link = TAILQ_FIRST(&transport->due);
		TAILQ_REMOVE(&transport->due, link, among_due);
		link->is_due = false;
		work_post(link);
	}
}

/* The second half of the send buffers is kept for links that have nothing under way. */
struct buffer *work_take(struct link *link, enum purpose purpose, size_t size)
{
	struct pool *pools = link->transport->pools;
	const bool large = size > PACKET_SIZE;

	if (link->failed || link->posted == SEND_QUEUE_DEPTH ||
	    (large && link->chunks_posted == CHUNKS_PER_LINK))
		return NULL;
	const uint32_t reserve = !large && link->posted ? SEND_BUFFERS / 2 : 0;
	struct buffer *buffer =
		pool_take(&pools[large ? POOL_CHUNKS : POOL_SEND], reserve, link, purpose);

	if (buffer)
		buffer->size = (uint32_t)size;
	else
		work_defer(link);
	return buffer;
}

void work_transfer(struct buffer *buffer, enum ibv_wr_opcode opcode, struct place place)
{
	struct link *link = buffer->link;
	const bool inlined = opcode != IBV_WR_RDMA_READ && buffer->size <= link->inline_size;
	struct ibv_sge span = buffer_span(buffer, buffer->size);
	struct ibv_send_wr *refused, work = {
		.wr_id = buffer_work_id(buffer),
		.sg_list = &span,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = inlined ? IBV_SEND_INLINE : 0,
		.wr.rdma = { place.address, place.key },
	};
	const int failure = ibv_post_send(link->qp, &work, &refused);

	/* Even a failed post may be on the queue, so the link keeps the buffer. */
	link->posted++;
	link->chunks_posted += buffer->pool->shape.id == POOL_CHUNKS;
	if (failure)
		link_fail(link, strerror(failure));
}

void work_send(struct buffer *buffer)
{
	work_transfer(buffer, IBV_WR_SEND, (struct place){ 0 });
}

void work_on_complete(const struct buffer *buffer)
{
	buffer->link->posted--;
	buffer->link->chunks_posted -= buffer->pool->shape.id == POOL_CHUNKS;
	work_defer(buffer->link);
}
