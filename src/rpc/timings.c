#include "rpc/timings.h"

#include "util/text.h"

bool client_kinds_add(struct client_kinds *clients, struct client_kind kind)
{
	for (uint32_t i = 0; i < clients->count; i++)
		if (clients->kinds[i].protocol == kind.protocol &&
		    clients->kinds[i].release == kind.release)
			return false;
	if (clients->count == MAX_CLIENT_KINDS)
		return false;
	clients->kinds[clients->count++] = kind;
	return true;
}

void client_kind_name(struct client_kind kind, char *text, size_t size)
{
	if (kind.protocol == PROTOCOL_PMI)
		text_format(text, size, "PMI %u", kind.release);
	else
		text_format(text, size, "PMIx %u.%u.%u", kind.release >> 16,
			    (uint8_t)(kind.release >> 8), (uint8_t)kind.release);
}

void client_kinds_write(const struct client_kinds *clients, struct writer *writer)
{
	write_u32(writer, clients->count);
	for (uint32_t i = 0; i < clients->count; i++) {
		write_u32(writer, clients->kinds[i].protocol);
		write_u32(writer, clients->kinds[i].release);
	}
}

struct client_kinds client_kinds_read(struct reader *reader)
{
	struct client_kinds clients = { .count = read_below(reader, MAX_CLIENT_KINDS + 1) };

	for (uint32_t i = 0; i < clients.count; i++) {
		clients.kinds[i].protocol = read_below(reader, PROTOCOLS);
		clients.kinds[i].release = read_u32(reader);
	}
	return clients;
}

void timings_write(const struct timings *timings, struct writer *writer)
{
	write_text(writer, timings->asked);
	write_text(writer, timings->backend);
	write_text(writer, timings->former_backend);
	write_u32(writer, timings->connections);
	for (unsigned moment = 0; moment < MOMENTS; moment++)
		write_u64(writer, timings->at_us[moment]);
	client_kinds_write(&timings->clients, writer);
	write_u8(writer, timings->is_recorded);
}

struct timings timings_read(struct reader *reader)
{
	struct timings timings;

	timings.asked = read_text(reader);
	timings.backend = read_text(reader);
	timings.former_backend = read_text(reader);
	timings.connections = read_u32(reader);
	for (unsigned moment = 0; moment < MOMENTS; moment++)
		timings.at_us[moment] = read_u64(reader);
	timings.clients = client_kinds_read(reader);
	timings.is_recorded = read_u8(reader);
	return timings;
}
