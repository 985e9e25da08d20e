#include "job/release.h"

/* The tests make another release by editing these texts in a copy of a program. */
static const char version[] = PACKAGE_VERSION, protocol[] = "protocol " PROTOCOL_NUMBER;

const struct release own_release = { version, protocol };

void release_write(const struct release *release, struct writer *writer)
{
	write_text(writer, release->version);
	write_text(writer, release->protocol);
}

struct release release_read(struct reader *reader)
{
	const char *its_version = read_text(reader);

	return (struct release){ its_version, read_text(reader) };
}

bool release_is_compatible(const struct release *other)
{
	return strcmp(other->protocol, own_release.protocol) == 0;
}
