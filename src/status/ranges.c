#include "status/ranges.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "util/must.h"
#include "util/text.h"

#define MOST_DIGITS 9 /* of a host's number, so that it fits 32 bits */

/* A name such as "n007": a prefix, and then a number. */
struct host {
	const char *name;
	int prefix_length, digits;
	uint32_t number;
};

void ranges_append(struct rank_set *set, const struct rank_set *more)
{
	set->runs = must(
		reallocarray(set->runs, set->run_count + more->run_count + 1, sizeof(*set->runs)));
	for (uint32_t i = 0; i < more->run_count; i++) {
		struct rank_run *end = set->runs + set->run_count;

		if (set->run_count && end[-1].end == more->runs[i].first)
			end[-1].end = more->runs[i].end;
		else
			set->runs[set->run_count++] = more->runs[i];
	}
}

void ranges_append_one(struct rank_set *set, uint32_t member)
{
	ranges_append(set, &(struct rank_set){ &(struct rank_run){ member, member + 1 }, 1 });
}

void ranges_sort(struct rank_set *set)
{
	uint32_t last = 0;

	if (!set->run_count)
		return;
	qsort(set->runs, set->run_count, sizeof(*set->runs), compare_u32); /* by `first` */
	for (uint32_t i = 1; i < set->run_count; i++) {
		if (set->runs[i].first > set->runs[last].end)
			set->runs[++last] = set->runs[i];
		else
			set->runs[last].end = MAX(set->runs[last].end, set->runs[i].end);
	}
	set->run_count = last + 1;
}

void ranges_remove(struct rank_set *set, const struct rank_set *unwanted)
{
	struct rank_set left = {
		must(calloc(set->run_count + unwanted->run_count + 1, sizeof(*left.runs))), 0
	};
	uint32_t next = 0;

	for (uint32_t i = 0; i < set->run_count; i++) {
		struct rank_run run = set->runs[i];

		for (; next < unwanted->run_count && unwanted->runs[next].first < run.end; next++) {
			const struct rank_run hole = unwanted->runs[next];

			if (hole.first > run.first)
				left.runs[left.run_count++] =
					(struct rank_run){ run.first, hole.first };
			run.first = MAX(run.first, hole.end);
			if (hole.end > run.end) /* it may reach into the next run too */
				break;
		}
		if (run.first < run.end)
			left.runs[left.run_count++] = run;
	}
	rank_set_free(set);
	*set = left;
}

bool ranges_overlap(const struct rank_set *a, const struct rank_set *b)
{
	for (uint32_t i = 0, j = 0; i < a->run_count && j < b->run_count;) {
		if (a->runs[i].end <= b->runs[j].first)
			i++;
		else if (b->runs[j].end <= a->runs[i].first)
			j++;
		else
			return true;
	}
	return false;
}

struct rank_set ranges_nodes_of(const struct rank_set *ranks, const struct layout *layout)
{
	bool *is_in = must(calloc(layout->node_count, sizeof(*is_in)));
	struct rank_set nodes = { 0 };

	for (uint32_t i = 0; i < ranks->run_count; i++) {
		for (uint32_t rank = ranks->runs[i].first; rank < ranks->runs[i].end; rank++) {
			if (!is_in[layout->node_of[rank]])
				ranges_append_one(&nodes, layout->node_of[rank]);
			is_in[layout->node_of[rank]] = true;
		}
	}
	free(is_in);
	ranges_sort(&nodes);
	return nodes;
}

static struct host parse_host(const char *name)
{
	struct host host = { name, .prefix_length = (int)strlen(name) };

	while (host.prefix_length && host.digits < MOST_DIGITS &&
	       isdigit((unsigned char)name[host.prefix_length - 1])) {
		host.prefix_length--;
		host.digits++;
	}
	host.number = (uint32_t)strtoul(name + host.prefix_length, NULL, 10);
	return host;
}

static bool share_prefix(const struct host *a, const struct host *b)
{
	return a->digits && b->digits && a->prefix_length == b->prefix_length &&
	       strncmp(a->name, b->name, (size_t)a->prefix_length) == 0;
}

/* n10 follows n9 and n09, but n010 follows only n009. */
static bool follows(const struct host *host, const struct host *previous)
{
	char expected[MOST_DIGITS + 2];

	text_format(expected, sizeof(expected), "%0*u", previous->digits, previous->number + 1);
	return strcmp(host->name + host->prefix_length, expected) == 0;
}

/* They share a prefix. */
static void fold(FILE *stream, const struct host *hosts, uint32_t count)
{
	const int skipped = hosts->prefix_length;

	if (count == 1) {
		fputs(hosts->name, stream);
		return;
	}
	fprintf(stream, "%.*s[", skipped, hosts->name);
	for (uint32_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && follows(&hosts[end], &hosts[end - 1]))
			end++;
		fprintf(stream, "%s%s", first ? "," : "", hosts[first].name + skipped);
		if (end - first > 1)
			fprintf(stream, "-%s", hosts[end - 1].name + skipped);
	}
	fputc(']', stream);
}

char *ranges_host_text(const struct rank_set *nodes, const struct layout *layout)
{
	struct host *hosts = must(calloc(rank_set_size(nodes) + 1, sizeof(*hosts)));
	uint32_t count = 0;
	char *text = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	for (uint32_t i = 0; i < nodes->run_count; i++)
		for (dconn_node node = nodes->runs[i].first; node < nodes->runs[i].end; node++)
			hosts[count++] = parse_host(layout->hosts[node]);
	for (uint32_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && share_prefix(&hosts[first], &hosts[end]))
			end++;
		if (first)
			fputc(',', stream);
		fold(stream, hosts + first, end - first);
	}
	fclose(stream);
	free(hosts);
	return must(text);
}

struct short_list ranges_shorten(const char *list, size_t width)
{
	struct short_list result;
	const char *comma;
	size_t kept;

	width = MIN(width, sizeof(result.text) - 1);
	text_format(result.text, sizeof(result.text), "%s", list);
	if (strlen(list) <= width)
		return result;
	kept = width - strlen("...");
	comma = memrchr(list, ',', kept);
	text_format(result.text, sizeof(result.text), "%.*s...",
		    (int)(comma ? (size_t)(comma + 1 - list) : kept), list);
	return result;
}
