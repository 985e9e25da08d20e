#include "head/names/open_mpi_port.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define NEAR_STEPS 256

struct port_key port_key_of(const char *key)
{
	struct port_key port = { PORT_NONE };
	char job[11];
	int length = 0;

	if (sscanf(key, "%10[0-9].%*10[0-9]:%*10[0-9]:%n", job, &length) != 1 || !length)
		return port;
	if (strcmp(key + length, "accept") == 0)
		port.side = PORT_ACCEPT;
	else if (strcmp(key + length, "connect") == 0)
		port.side = PORT_CONNECT;
	port.job = (uint32_t)strtoul(job, NULL, 10);
	text_format(port.connect_key, sizeof(port.connect_key), "%.*sconnect", length, key);
	return port;
}

/* Bob Jenkins' one-at-a-time hash. */
static uint32_t hash_of(const char *text)
{
	uint32_t hash = 0;

	for (; *text; text++) {
		hash = (hash + (uint8_t)*text) * 1025;
		hash ^= hash >> 6;
	}
	hash *= 9;
	return (hash ^ hash >> 11) * 32769;
}

static uint32_t job_in_release_4(const char *nspace)
{
	return hash_of(nspace) & ~UINT32_C(0x8000);
}

static uint32_t job_in_release_5(const char *nspace)
{
	const uint32_t hash = hash_of(nspace);

	return (hash ^ hash >> 16) << 16;
}

bool port_job_is(uint32_t job, const char *nspace)
{
	return job == job_in_release_4(nspace) || job == job_in_release_5(nspace);
}

bool port_job_is_near(uint32_t job, const char *nspace)
{
	const char *dot = strrchr(nspace, '.');
	const unsigned long own = dot ? strtoul(dot + 1, NULL, 10) : 0;
	const unsigned long first = own > NEAR_STEPS ? own - NEAR_STEPS : 0;
	char other[128];

	for (unsigned long number = first; dot && number < own + NEAR_STEPS; number++) {
		text_format(other, sizeof(other), "%.*s.%lu", (int)(dot - nspace), nspace, number);
		if (port_job_is(job, other))
			return true;
	}
	return false;
}
