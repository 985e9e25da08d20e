#include "config/conf_file.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/text.h"

#define MOST_INCLUDES 8
#define INCLUDE "include"

struct reading {
	const struct conf_reader *reader;
	regex_t pair;
	unsigned depth;
};

static void drop_comment(char *line)
{
	for (char *mark = strchr(line, '#'); mark; mark = strchr(mark, '#')) {
		if (mark > line && mark[-1] == '\\')
			memmove(mark - 1, mark, strlen(mark) + 1);
		else
			*mark = '\0';
	}
}

static void read_pairs(struct reading *reading, char *line)
{
	regmatch_t parts[5]; /* all, key, value, a quoted one, a bare one */

	while (regexec(&reading->pair, line, COUNT_OF(parts), parts, 0) == 0) {
		const regmatch_t value = parts[3].rm_so >= 0 ? parts[3] : parts[4];
		char *rest = line + parts[0].rm_eo + (line[parts[0].rm_eo] != '\0');

		line[parts[1].rm_eo] = line[value.rm_eo] = '\0';
		reading->reader->take(reading->reader, line + parts[1].rm_so, line + value.rm_so);
		line = rest;
	}
}

/* %c is the cluster, in lower case. */
void conf_locate(const struct conf_reader *reader, const char *name, char path[PATH_MAX])
{
	const char *slash = strrchr(reader->beside, '/');
	const int folder = name[0] == '/' || !slash ? 0 : (int)(slash - reader->beside) + 1;

	text_format(path, PATH_MAX, "%.*s", folder, reader->beside);
	for (const char *mark; (mark = strstr(name, "%c")); name = mark + strlen("%c")) {
		text_append(path, PATH_MAX, "%.*s", (int)(mark - name), name);
		for (const char *at = *reader->cluster; at && *at; at++)
			text_append(path, PATH_MAX, "%c", tolower((unsigned char)*at));
	}
	text_append(path, PATH_MAX, "%s", name);
}

/* Less its comments, and with the lines that a backslash joins to it. The caller frees it. */
static char *read_line(FILE *file)
{
	char *whole = NULL, *part = NULL;
	bool goes_on = true;
	size_t size = 0;

	while (goes_on && getline(&part, &size, file) > 0) {
		char *before = whole;
		size_t length;

		drop_comment(part);
		length = (size_t)(text_trim(part) - part);
		length += strlen(part + length);
		goes_on = length && part[length - 1] == '\\';
		whole = text_create("%s%.*s", before ? before : "", (int)(length - goes_on), part);
		free(before);
	}
	free(part);
	return whole;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_INCLUDES bounds it
static void read_file(struct reading *reading, const char *path)
{
	FILE *file = fopen(path, "re");
	char included[PATH_MAX];

	if (!file) {
		if (!reading->reader->unread->text[0])
			error_set(reading->reader->unread, "%s: %s", path, strerror(errno));
		return;
	}
	reading->depth++;
	for (char *line; (line = read_line(file)); free(line)) {
		char *text = text_trim(line);

		if (strncasecmp(text, INCLUDE, strlen(INCLUDE)) != 0 ||
		    !strspn(text + strlen(INCLUDE), " \t")) {
			read_pairs(reading, text);
		} else if (reading->depth < MOST_INCLUDES) {
			conf_locate(reading->reader, text_trim(text + strlen(INCLUDE)), included);
			read_file(reading, included);
		}
	}
	reading->depth--;
	(void)fclose(file);
}

void conf_read(const struct conf_reader *reader, const char *path)
{
	struct reading reading = { .reader = reader };

	if (regcomp(&reading.pair, "([[:alnum:]_]+)[ \t]*=[ \t]*(\"([^\"]*)\"|([^ \t]+))",
		    REG_EXTENDED) != 0) {
		error_set(reader->unread, "%s: out of memory", path);
		return;
	}
	read_file(&reading, path);
	regfree(&reading.pair);
}
