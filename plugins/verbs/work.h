/*
 * A link's send queue, and its share of the pools. A link that finds no buffer waits its turn. No
 * link takes much, so a peer that is stopped or dead holds up no other. Under the transport's lock.
 */
#ifndef DCONN_VERBS_WORK_H
#define DCONN_VERBS_WORK_H

#include "packet.h"
#include "pool.h"

/* Posts all that the link has to do, as far as credits, buffers and its send queue allow. */
void work_post(struct link *link);
/* Puts the link in line for work_post_due(). */
void work_defer(struct link *link);
void work_post_due(struct dconn_transport *transport);

/* A buffer for one work request of `size` bytes, at most CHUNK_SIZE. NULL: the link must wait. */
struct buffer *work_take(struct link *link, enum purpose purpose, size_t size);
/* These post `buffer->size` bytes of such a buffer. A failure fails the link. */
void work_send(struct buffer *buffer);
void work_transfer(struct buffer *buffer, enum ibv_wr_opcode opcode, struct place place);
/* Before the buffer is released. */
void work_on_complete(const struct buffer *buffer);

#endif
