#include "lib/rma/native.h"

#include <event2/event.h>
#include <search.h>
#include <string.h>

#include "lib/rma/remote.h"

struct key {
	struct region_id region; /* first: the key of the tree */
	uint64_t link_serial;
	uint64_t region_size;
	size_t size;
	uint8_t bytes[];
};

static struct key *find(struct remote *remote, const struct region_id *region, enum mode mode)
{
	struct key *const *found = tfind(region, &remote->keys[mode], region_id_compare);

	return found ? *found : NULL;
}

void native_forget(struct remote *remote, const struct region_id *region, enum mode mode)
{
	struct key *key = find(remote, region, mode);

	if (key)
		tdelete(key, &remote->keys[mode], region_id_compare);
	free(key);
}

void native_forget_all(struct remote *remote)
{
	for (enum mode mode = 0; mode < MODES; mode++) {
		tdestroy(remote->keys[mode], free);
		remote->keys[mode] = NULL;
	}
}

/* Ignores a key that was issued for an earlier link, and replayed on this one. */
void native_on_key(struct remote *remote, const struct trailer *trailer, const uint8_t *key,
		   size_t size)
{
	const uint64_t serial = remote_link_serial(remote);
	struct key *kept;

	if (!serial || trailer->ticket != serial ||
	    !(remote->peer->route->capabilities & DCONN_CAN_ACCESS))
		return;
	native_forget(remote, &trailer->region, trailer->mode);
	kept = malloc(sizeof(*kept) + size);
	if (!kept)
		return;
	*kept = (struct key){ trailer->region, serial, trailer->number, size };
	memcpy(kept->bytes, key, size);
	if (!tsearch(kept, &remote->keys[trailer->mode], region_id_compare))
		free(kept);
}

bool native_is_possible(struct remote *remote, const struct place *place, enum mode mode,
			size_t size)
{
	const struct key *key = find(remote, &place->region, mode);

	return key && size && range_fits(place->offset, size, key->region_size);
}

uint64_t native_start(struct remote *remote, const struct place *place, enum mode mode,
		      struct dconn_blob *local, bool background)
{
	const struct key *kept = find(remote, &place->region, mode);
	struct peer *peer = remote->peer;
	struct dconn_key key;
	struct dconn_access access = {
		.write = mode == MODE_WRITE, .key = &key, .offset = place->offset, .local = local
	};

	key.size = kept->size;
	memcpy(key.bytes, kept->bytes, kept->size);
	pthread_mutex_lock(&peer->lock);
	if (remote_link_serial(remote) == kept->link_serial) {
		access.ticket = ++remote->memory->tickets;
		remote->memory->native_count += !background;
		peer->route->module.backend->access(peer->link, &access);
		peer_start_silence_timer(peer);
	}
	pthread_mutex_unlock(&peer->lock);
	return access.ticket;
}

static void announce_if_drained(struct memory *memory)
{
	if (memory->drain.drained && !memory->drain.awaited) {
		event_active(memory->drain.drained, 0, 0);
		memory->drain.drained = NULL;
	}
}

void native_on_ended(struct memory *memory, uint64_t ticket)
{
	memory->native_count--;
	if (ticket <= memory->drain.last_ticket) {
		memory->drain.awaited--;
		announce_if_drained(memory);
	}
}

void native_drain(struct memory *memory, struct event *drained)
{
	pthread_mutex_lock(&memory->lock);
	memory->drain.drained = drained;
	memory->drain.last_ticket = memory->tickets;
	memory->drain.awaited = memory->native_count;
	announce_if_drained(memory);
	pthread_mutex_unlock(&memory->lock);
}
