#include "job/rank_set.h"

#include <stdio.h>

#include "util/must.h"

int compare_u32(const void *a, const void *b)
{
	const uint32_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

struct rank_set rank_set_of(uint32_t *ranks, size_t count)
{
	struct rank_set set = { must(calloc(count + 1, sizeof(*set.runs))), 0 };

	qsort(ranks, count, sizeof(*ranks), compare_u32);
	for (size_t i = 0; i < count; i++) {
		if (!i || ranks[i] > ranks[i - 1] + 1)
			set.runs[set.run_count++].first = ranks[i];
		set.runs[set.run_count - 1].end = ranks[i] + 1;
	}
	return set;
}

struct rank_set rank_set_range(uint32_t first, uint32_t end)
{
	return (struct rank_set){ NEW(struct rank_run, first, end), 1 };
}

struct rank_set rank_set_copy(const struct rank_set *set)
{
	return (struct rank_set){ must_copy(set->runs, set->run_count * sizeof(*set->runs)),
				  set->run_count };
}

void rank_set_free(struct rank_set *set)
{
	free(set->runs);
	*set = (struct rank_set){ 0 };
}

static int compare_with_run(const void *key, const void *member)
{
	const uint32_t *rank = key;
	const struct rank_run *run = member;

	return (*rank >= run->end) - (*rank < run->first);
}

bool rank_set_has(const struct rank_set *set, uint32_t rank)
{
	return set->run_count &&
	       bsearch(&rank, set->runs, set->run_count, sizeof(*set->runs), compare_with_run);
}

bool rank_set_equals(const struct rank_set *a, const struct rank_set *b)
{
	return a->run_count == b->run_count &&
	       (!a->run_count || memcmp(a->runs, b->runs, a->run_count * sizeof(*a->runs)) == 0);
}

uint32_t rank_set_size(const struct rank_set *set)
{
	uint32_t size = 0;

	for (uint32_t i = 0; i < set->run_count; i++)
		size += set->runs[i].end - set->runs[i].first;
	return size;
}

char *rank_set_text(const struct rank_set *ranks)
{
	char *text = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	for (uint32_t i = 0; i < ranks->run_count; i++) {
		fprintf(stream, "%s%u", i ? "," : "", ranks->runs[i].first);
		if (ranks->runs[i].end - ranks->runs[i].first > 1)
			fprintf(stream, "-%u", ranks->runs[i].end - 1);
	}
	fclose(stream);
	return must(text);
}

void rank_set_write(const struct rank_set *set, struct writer *writer)
{
	write_u32(writer, set->run_count);
	for (uint32_t i = 0; i < set->run_count; i++) {
		write_u32(writer, set->runs[i].first);
		write_u32(writer, set->runs[i].end);
	}
}

void rank_set_read(struct rank_set *set, struct reader *reader, uint32_t rank_count)
{
	uint32_t count = read_count(reader, 2 * sizeof(uint32_t));

	*set = (struct rank_set){ must(calloc(count + 1, sizeof(*set->runs))), count };
	for (uint32_t i = 0; i < count; i++) {
		struct rank_run *run = &set->runs[i];

		run->first = read_u32(reader);
		run->end = read_below(reader, rank_count + 1);
		reader->failed |= run->first >= run->end || (i && run->first <= run[-1].end);
	}
	if (reader->failed)
		rank_set_free(set);
}
