#include "util/must.h"

#include <stdio.h>
#include <unistd.h>

void *must(void *pointer)
{
	if (pointer)
		return pointer;
	dprintf(STDERR_FILENO, "dconn: out of memory\n");
	_exit(EXIT_FAILURE);
}

struct bytes must_write(struct writer *writer)
{
	const struct bytes bytes = writer_bytes(writer);

	return (struct bytes){ must((uint8_t *)bytes.data), bytes.size };
}

void *must_copy(const void *data, size_t size)
{
	return size ? memcpy(must(malloc(size)), data, size) : must(malloc(1));
}
