#include "cmd/summary/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cmd/summary/log_file.h"
#include "cmd/summary/series.h"
#include "util/text.h"

/* Size N has the steps of more than 2^(N-1) nodes, up to 2^N. */
#define SIZES 32
#define MOST_ROWS 10
#define GZIP_FIRST_BYTE 0x1f

struct summary {
	uint64_t steps, damaged, newer;
	uint64_t raced;                  /* steps of several nodes that had a slowest one */
	uint64_t unfinished, unmeasured; /* steps with no start-up time */
	struct series startup_ms[SIZES];
	struct series_set lags_ms, fallbacks, endings;
};

static unsigned size_of(uint32_t nodes)
{
	unsigned size = 0;

	while ((UINT32_C(1) << size) < nodes)
		size++;
	return size;
}

static void add_step(struct summary *summary, const struct logged_step *step)
{
	const char *node;
	const json_t *count;

	summary->steps++;
	series_add(series_named(&summary->endings, step->ending), 1);
	if (step->startup_ms >= 0)
		series_add(&summary->startup_ms[size_of(step->nodes)], step->startup_ms);
	else if (step->is_measured)
		summary->unfinished++;
	else
		summary->unmeasured++;
	if (step->slowest && step->lag_ms >= 0 && step->nodes > 1) {
		summary->raced++;
		series_add(series_named(&summary->lags_ms, step->slowest), step->lag_ms);
	}
	json_object_foreach(step->fallbacks, node, count)
		series_add(series_named(&summary->fallbacks, node), json_number_value(count));
}

/* False after a line that says why. */
static bool add_stream(struct summary *summary, FILE *stream, const char *name)
{
	struct log_file log = { .stream = stream };
	struct logged_step step;

	if (ungetc(getc(stream), stream) == GZIP_FIRST_BYTE) {
		say("%s is compressed; pipe it in with zcat -f", name);
		return false;
	}
	while (log_file_next(&log, &step))
		add_step(summary, &step);
	summary->damaged += log.damaged;
	summary->newer += log.newer;
	if (ferror(stream))
		say("cannot read %s: %s", name, strerror(errno));
	return !ferror(stream);
}

static bool add_file(struct summary *summary, const char *path)
{
	FILE *stream;
	bool is_read;

	if (strcmp(path, "-") == 0)
		return add_stream(summary, stdin, "standard input");
	stream = fopen(path, "re");
	if (!stream) {
		say("cannot read %s: %s", path, strerror(errno));
		return false;
	}
	is_read = add_stream(summary, stream, path);
	fclose(stream);
	return is_read;
}

static double percent_of(size_t count, uint64_t all)
{
	return 100.0 * (double)count / (double)all;
}

static void print_startups(struct summary *summary)
{
	printf("\n%-24s %8s %10s %10s %10s %10s\n", "Start-up in ms, by nodes", "steps", "p50",
	       "p90", "p99", "max");
	for (unsigned size = 0; size < SIZES; size++) {
		struct series *times = &summary->startup_ms[size];
		const uint32_t most = UINT32_C(1) << size;
		char nodes[32] = "";

		if (!times->count)
			continue;
		if (most > 2)
			text_format(nodes, sizeof(nodes), "%u-", most / 2 + 1);
		text_append(nodes, sizeof(nodes), "%u", most);
		printf("  %-22s %8zu %10.1f %10.1f %10.1f %10.1f\n", nodes, times->count,
		       series_percentile(times, 50), series_percentile(times, 90),
		       series_percentile(times, 99), series_percentile(times, 100));
	}
	if (summary->unfinished)
		printf("  %-22s %8" PRIu64 "\n", "not finished", summary->unfinished);
	if (summary->unmeasured)
		printf("  %-22s %8" PRIu64 "  Do all nodes have DconnRecord=yes?\n", "not measured",
		       summary->unmeasured);
}

/* The number of rows to print. */
static size_t begin_table(struct series_set *set, const char *title, const char *more)
{
	series_set_sort(set);
	if (set->count)
		printf("\n%-24s %8s %10s%s\n", title, "steps", "share", more);
	else
		printf("\n%s: none\n", title);
	return MIN(set->count, MOST_ROWS);
}

/* The name comes from a log, so it goes through say_to(). */
static void print_row(const struct series *series, uint64_t steps, const char *more)
{
	say_to(stdout, "  %-22.64s %8zu %9.1f%%%s", series->name, series->count,
	       percent_of(series->count, steps), more);
}

static void print_nodes(struct summary *summary)
{
	size_t rows = begin_table(&summary->lags_ms, "Most often slowest", "  median lag in ms");
	char more[64];

	for (size_t i = 0; i < rows; i++) {
		text_format(more, sizeof(more), " %17.1f",
			    series_percentile(summary->lags_ms.all[i], 50));
		print_row(summary->lags_ms.all[i], summary->raced, more);
	}
	rows = begin_table(&summary->fallbacks, "Most often falling back", "  fallbacks");
	for (size_t i = 0; i < rows; i++) {
		text_format(more, sizeof(more), " %10.0f", summary->fallbacks.all[i]->sum);
		print_row(summary->fallbacks.all[i], summary->steps, more);
	}
}

static void print_endings(struct summary *summary)
{
	begin_table(&summary->endings, "Endings", "");
	for (size_t i = 0; i < MIN(summary->endings.count, 2 * (size_t)MOST_ROWS); i++)
		print_row(summary->endings.all[i], summary->steps, "");
}

static void print_summary(struct summary *summary, bool is_whole)
{
	if (summary->damaged)
		say("records skipped as cut or damaged: %" PRIu64, summary->damaged);
	if (summary->newer)
		say("records skipped as of a later version: %" PRIu64
		    "; use a newer dconn for them",
		    summary->newer);
	if (!summary->steps && is_whole && !summary->damaged && !summary->newer)
		say("found no record; steps write them if mpi.conf has DconnRecord=yes");
	printf("%" PRIu64 " step%s\n", summary->steps, summary->steps == 1 ? "" : "s");
	if (!summary->steps)
		return;
	print_startups(summary);
	print_nodes(summary);
	print_endings(summary);
}

int summary_command(char *const *paths)
{
	struct summary summary = { 0 };
	bool is_whole = *paths || add_file(&summary, "-");

	for (; *paths; paths++)
		is_whole &= add_file(&summary, *paths);
	print_summary(&summary, is_whole);
	for (unsigned size = 0; size < SIZES; size++)
		free(summary.startup_ms[size].values);
	series_set_free(&summary.lags_ms);
	series_set_free(&summary.fallbacks);
	series_set_free(&summary.endings);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		say("cannot write the summary");
		return EXIT_FAILURE;
	}
	return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
