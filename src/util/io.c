#include "util/io.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

bool write_all(int fd, struct bytes bytes)
{
	if (!bytes.data) {
		errno = ENOMEM;
		return false;
	}
	while (bytes.size) {
		ssize_t written = send(fd, bytes.data, bytes.size, MSG_NOSIGNAL);

		if (written < 0 && errno == ENOTSOCK)
			written = write(fd, bytes.data, bytes.size);
		if (written < 0 && errno != EINTR)
			return false;
		if (written > 0) {
			bytes.data += written;
			bytes.size -= (size_t)written;
		}
	}
	return true;
}

void read_all(int fd, struct writer *into)
{
	uint8_t chunk[16384];
	ssize_t size;

	while (!into->failed && (size = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)))) > 0)
		write_raw(into, chunk, (size_t)size);
}
