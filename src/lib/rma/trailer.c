#include "lib/rma/trailer.h"

#include "lib/core/status.h"
#include "util/wire.h"

#define HANDLE_VERSION 1

enum {
	HANDLE_OWNER = 4,
	HANDLE_REGION = 8
};

enum {
	AT_KIND,
	AT_MODE,
	AT_REFUSED,
	AT_BACKGROUND,
	AT_STATUS,
	AT_REGION,
	AT_TICKET = AT_REGION + sizeof(struct region_id),
	AT_OFFSET = AT_TICKET + sizeof(uint64_t),
	AT_NUMBER = AT_OFFSET + sizeof(uint64_t),
	NOTE_SIZE = AT_NUMBER + sizeof(uint64_t),
};

int region_id_compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct region_id));
}

struct dconn_handle handle_encode(dconn_node owner, const struct region_id *region)
{
	struct dconn_handle handle = { { HANDLE_VERSION } };

	store_u32(handle.bytes + HANDLE_OWNER, owner);
	memcpy(handle.bytes + HANDLE_REGION, region, sizeof(*region));
	return handle;
}

bool handle_decode(const struct dconn_handle *handle, uint32_t nodes, struct place *place)
{
	struct dconn_handle proper;

	*place = (struct place){ .owner = load_u32(handle->bytes + HANDLE_OWNER) };
	memcpy(&place->region, handle->bytes + HANDLE_REGION, sizeof(place->region));
	proper = handle_encode(place->owner, &place->region);
	return place->owner < nodes && memcmp(handle, &proper, sizeof(proper)) == 0;
}

bool handle_is_of(const struct dconn_handle *handle, dconn_node owner)
{
	struct place place;

	return handle_decode(handle, DCONN_MAX_NODES, &place) && place.owner == owner;
}

struct dconn_blob *note_blob_create(const void *data, size_t size)
{
	struct dconn_blob *blob = dconn_blob_create(size + NOTE_SIZE);

	if (!blob)
		return NULL;
	blob->size = size;
	if (data)
		memcpy(blob->bytes, data, size);
	return blob;
}

void note_append(struct dconn_blob *blob, const struct note *note)
{
	uint8_t *at = blob->bytes + blob->size;

	at[AT_KIND] = (uint8_t)note->kind;
	at[AT_MODE] = (uint8_t)note->mode;
	at[AT_REFUSED] = note->refused;
	at[AT_BACKGROUND] = note->background;
	at[AT_STATUS] = (uint8_t)note->status;
	memcpy(at + AT_REGION, &note->region, sizeof(note->region));
	store_u64(at + AT_TICKET, note->ticket);
	store_u64(at + AT_OFFSET, note->offset);
	store_u64(at + AT_NUMBER, note->number);
	blob->size += NOTE_SIZE;
}

static bool fits_data(const struct note *note, size_t data_size)
{
	switch (note->kind) {
	case NOTE_ACCESS:
		return note->number <= DCONN_MAX_MESSAGE &&
		       data_size == (note->mode == MODE_WRITE ? note->number : 0);
	case NOTE_RESULT: /* only the access knows its size */
		return true;
	case NOTE_KEY:
		return data_size <= DCONN_MAX_KEY;
	default:
		return data_size == 0;
	}
}

bool note_decode(const struct dconn_blob *message, struct note *note, size_t *data_size)
{
	const uint8_t *at;

	if (message->size < NOTE_SIZE)
		return false;
	*data_size = message->size - NOTE_SIZE;
	at = message->bytes + *data_size;
	if (at[AT_KIND] >= NOTE_KINDS || at[AT_MODE] >= MODES)
		return false;
	*note = (struct note){ .kind = at[AT_KIND],
			       .mode = at[AT_MODE],
			       .refused = at[AT_REFUSED] != 0,
			       .background = at[AT_BACKGROUND] != 0,
			       .status = status_from_wire(at[AT_STATUS]),
			       .ticket = load_u64(at + AT_TICKET),
			       .offset = load_u64(at + AT_OFFSET),
			       .number = load_u64(at + AT_NUMBER) };
	memcpy(&note->region, at + AT_REGION, sizeof(note->region));
	return fits_data(note, *data_size);
}
