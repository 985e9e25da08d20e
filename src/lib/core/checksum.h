#ifndef DCONN_LIB_CORE_CHECKSUM_H
#define DCONN_LIB_CORE_CHECKSUM_H

#include <dconn/backend.h>

/* The CRC32C of a payload. That of none is 0. Any thread. */
uint32_t checksum_of(const struct dconn_blob *payload);

#endif
