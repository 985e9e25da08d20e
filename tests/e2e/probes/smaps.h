/* A probe's own memory. */
#ifndef SMAPS_H
#define SMAPS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"

/* A line of smaps_rollup, named with its colon, as in "Pss:". */
static inline unsigned long smaps_kib(const char *field)
{
	static const char path[] = "/proc/self/smaps_rollup";
	FILE *const file = fopen(path, "r");
	char line[256];

	if (!file)
		fail(path, "cannot be read");
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, field, strlen(field)) == 0) {
			fclose(file);
			return strtoul(line + strlen(field), NULL, 10);
		}
	}
	fail(field, "is not in smaps_rollup");
}

#endif
