#ifndef DCONN_LIB_CORE_CHECKSUM_H
#define DCONN_LIB_CORE_CHECKSUM_H

#include <dconn/backend.h>

/* The CRC32C of a payload; 0 for NULL. Any thread. */
uint32_t checksum_of(const struct dconn_blob *payload);

#endif
