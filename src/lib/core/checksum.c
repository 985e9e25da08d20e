#include "lib/core/checksum.h"

#include <isa-l/crc.h>

/* ISA-L takes the length as an int. */
#define MOST_AT_ONCE ((size_t)1 << 30)

/* ISA-L leaves the first and the last inversion to its caller, so that calls can be chained. */
uint32_t checksum_of(const struct dconn_blob *payload)
{
	uint32_t crc = UINT32_MAX;

	for (size_t at = 0; payload && at < payload->size; at += MOST_AT_ONCE) {
		const size_t left = payload->size - at;

		crc = crc32_iscsi((uint8_t *)payload->bytes + at,
				  (int)(left < MOST_AT_ONCE ? left : MOST_AT_ONCE), crc);
	}
	return ~crc;
}
