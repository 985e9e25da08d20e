#include "rpc/timings.h"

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
