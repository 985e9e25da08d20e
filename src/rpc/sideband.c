#include "rpc/sideband.h"

#include "util/wire.h"

void rank_exit_write(const struct rank_exit *exit, struct writer *writer)
{
	write_u32(writer, exit->rank);
	write_u32(writer, exit->phase);
	write_u32(writer, (uint32_t)exit->status);
	write_u8(writer, exit->signalled);
	write_u32(writer, exit->age_ms);
}

struct rank_exit rank_exit_read(struct reader *reader, uint32_t rank_count)
{
	struct rank_exit exit;

	exit.rank = read_below(reader, rank_count);
	exit.phase = read_below(reader, RANK_PHASES);
	exit.status = (int)read_u32(reader);
	exit.signalled = read_u8(reader);
	exit.age_ms = read_u32(reader);
	return exit;
}

void progress_write(const struct progress *progress, struct writer *writer)
{
	write_u32(writer, progress->started);
	write_u32(writer, progress->active);
	write_u32(writer, progress->finalized);
	write_u32(writer, progress->protocol);
}

struct progress progress_read(struct reader *reader)
{
	struct progress progress;

	progress.started = read_u32(reader);
	progress.active = read_u32(reader);
	progress.finalized = read_u32(reader);
	progress.protocol = read_below(reader, PROTOCOLS);
	return progress;
}

void wait_name_write(const struct wait_name *name, struct writer *writer)
{
	write_u32(writer, name->id);
	write_u8(writer, name->is_fetch);
	write_raw(writer, &name->group, sizeof(name->group));
	write_u64(writer, name->generation);
	write_u8(writer, name->is_broken);
}

struct wait_name wait_name_read(struct reader *reader)
{
	struct wait_name name;

	name.id = read_u32(reader);
	name.is_fetch = read_u8(reader);
	read_raw(reader, &name.group, sizeof(name.group));
	name.generation = read_u64(reader);
	name.is_broken = read_u8(reader);
	return name;
}

void bell_write(const struct bell *bell, struct writer *writer)
{
	write_u32(writer, bell->port);
	write_u64(writer, bell->token);
	write_u32(writer, bell->most_links);
}

struct bell bell_read(struct reader *reader)
{
	struct bell bell;

	bell.port = (uint16_t)read_below(reader, UINT16_MAX + 1);
	bell.token = read_u64(reader);
	bell.most_links = read_u32(reader);
	return bell;
}

void timings_write(const struct timings *timings, struct writer *writer)
{
	write_text(writer, timings->asked);
	write_text(writer, timings->backend);
	write_u32(writer, timings->connections);
	for (unsigned moment = 0; moment < MOMENTS; moment++)
		write_u64(writer, timings->at_us[moment]);
}

struct timings timings_read(struct reader *reader)
{
	struct timings timings;

	timings.asked = read_text(reader);
	timings.backend = read_text(reader);
	timings.connections = read_u32(reader);
	for (unsigned moment = 0; moment < MOMENTS; moment++)
		timings.at_us[moment] = read_u64(reader);
	return timings;
}
