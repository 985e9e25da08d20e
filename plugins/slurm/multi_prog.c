#include "multi_prog.h"

#include <ctype.h>
#include <stdlib.h>

#define UNASSIGNED UINT32_MAX

static bool assign_run(struct layout *layout, unsigned long first, unsigned long last, uint32_t app)
{
	bool any = false;

	for (unsigned long rank = first; rank <= last && rank < layout->rank_count; rank++) {
		if (layout->app_of[rank] == UNASSIGNED) {
			layout->app_of[rank] = app;
			any = true;
		}
	}
	return any;
}

/* A line begins with "*", or with a list such as "0,4-7". A comment begins with neither. */
static bool assign_line(struct layout *layout, const char *line, uint32_t app)
{
	bool any = false;

	line += strspn(line, " \t\r");
	if (*line == '*')
		return assign_run(layout, 0, layout->rank_count, app);
	while (isdigit((unsigned char)*line)) {
		char *end;
		unsigned long first = strtoul(line, &end, 10), last = first;

		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		any |= assign_run(layout, first, last, app);
		line = end + strspn(end, ",");
	}
	return any;
}

void multi_prog_assign(const char *file_text, struct layout *layout)
{
	bool continued = false;
	uint32_t app = 0;

	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		layout->app_of[rank] = UNASSIGNED;
	for (const char *line = file_text; *line; line += strspn(line, "\n")) {
		size_t length = strcspn(line, "\n");

		if (!continued && assign_line(layout, line, app))
			app++;
		continued = length && line[length - 1] == '\\';
		line += length;
	}
	assign_run(layout, 0, layout->rank_count, 0); /* Slurm refuses those left, and says why */
}
