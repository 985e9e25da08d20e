#include "lib/memory.h"

struct memory {
	struct dconn *dc;
};

struct memory *memory_create(struct dconn *dc)
{
	return calloc(1, sizeof(struct memory));
}

void memory_destroy(struct memory *memory)
{
	free(memory);
}

void memory_on_message(struct peer *peer, struct dconn_blob *message)
{
}
void memory_on_link_lost(struct peer *peer)
{
}
void memory_on_peer_failed(struct peer *peer)
{
}
void memory_on_accessed(struct dconn_host *host, struct dconn_link *link, uint64_t ticket,
			bool done)
{
}
