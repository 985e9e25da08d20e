/* Whole reads and writes on a descriptor that blocks. */
#ifndef DCONN_UTIL_IO_H
#define DCONN_UTIL_IO_H

#include "util/wire.h"

/*
 * Writes to a socket, with no SIGPIPE, or to a file. If `bytes.data` is NULL, as from a failed
 * writer, it fails with ENOMEM.
 */
bool write_all(int fd, struct bytes bytes);
/* Appends all up to the end of the input, or of what a non-blocking descriptor has now. */
void read_all(int fd, struct writer *into);

#endif
