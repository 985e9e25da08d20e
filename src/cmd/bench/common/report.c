#include "cmd/bench/common/report.h"

#include <stdlib.h>
#include <string.h>

#include "cmd/bench/common/world.h"

#define DIGITS 6 /* of a number in the JSON */
#define GAP 2    /* before each column */

struct cell {
	char text[64];
};

static struct {
	json_t *all;
	json_t *backends, *rows; /* parts of `all` */
	json_t *titles;          /* by section */
} report;

/* Takes ownership of `value`, and returns it. */
static json_t *put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) != 0)
		world_fail("out of memory");
	return value;
}

static void append(json_t *array, json_t *value)
{
	if (json_array_append_new(array, value) != 0)
		world_fail("out of memory");
}

void report_start(const char *benchmark)
{
	char *first = world_host_of(0), *last = world_host_of(world.size - 1);

	report.all =
		must(json_pack("{ss sI ss ss}", "benchmark", benchmark, "ranks",
			       (json_int_t)world.size, "first_host", first, "last_host", last));
	report.backends = put(report.all, "backends", json_array());
	report.titles = must(json_object());
	free(first);
	free(last);
}

void report_backend(const char *name)
{
	for (size_t i = 0; i < json_array_size(report.backends); i++)
		if (strcmp(json_string_value(json_array_get(report.backends, i)), name) == 0)
			return;
	append(report.backends, json_string(name));
}

void report_section(const struct section *section)
{
	report.rows = put(report.all, section->name, json_array());
	put(report.titles, section->name, json_string(section->title));
}

void report_row(json_t *labels, json_t *figures)
{
	if (json_object_update(labels, figures) != 0)
		world_fail("out of memory");
	json_decref(figures);
	append(report.rows, labels);
}

/* With no row, the column's heading. */
static struct cell cell_of(const json_t *row, const char *key)
{
	const json_t *value = json_object_get(row, key);
	struct cell cell;

	if (json_is_integer(value))
		text_format(cell.text, sizeof(cell.text), "%" JSON_INTEGER_FORMAT,
			    json_integer_value(value));
	else if (json_is_real(value))
		text_format(cell.text, sizeof(cell.text), "%.1f", json_real_value(value));
	else
		text_format(cell.text, sizeof(cell.text), "%s",
			    value ? json_string_value(value) : key);
	return cell;
}

static int width_of(const json_t *rows, const char *key)
{
	size_t width = strlen(key);

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const size_t length = strlen(cell_of(json_array_get(rows, i), key).text);

		width = length > width ? length : width;
	}
	return (int)width;
}

/* Words go to the left of their column, and numbers to the right. */
static void print_line(const json_t *rows, const json_t *row)
{
	const char *key;
	json_t *model;

	json_object_foreach(json_array_get(rows, 0), key, model)
		printf("%*s%*s", GAP, "", (json_is_string(model) ? -1 : 1) * width_of(rows, key),
		       cell_of(row, key).text);
	putchar('\n');
}

static const char *fact(const char *key)
{
	return json_string_value(json_object_get(report.all, key));
}

static void print_tables(void)
{
	const char *name;
	json_t *title;

	printf("%s over ", fact("benchmark"));
	for (size_t i = 0; i < json_array_size(report.backends); i++)
		printf("%s%s", i ? " and " : "",
		       json_string_value(json_array_get(report.backends, i)));
	printf(": %u ranks, the first on %s and the last on %s\n", world.size, fact("first_host"),
	       fact("last_host"));
	json_object_foreach(report.titles, name, title) {
		const json_t *rows = json_object_get(report.all, name);

		printf("\n%s\n", json_string_value(title));
		print_line(rows, NULL);
		for (size_t i = 0; i < json_array_size(rows); i++)
			print_line(rows, json_array_get(rows, i));
	}
}

bool report_print(bool as_json)
{
	if (!as_json)
		print_tables();
	else if (json_dumpf(report.all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS)) != 0)
		return false;
	else
		putchar('\n');
	return fflush(stdout) == 0 && !ferror(stdout);
}

void report_free(void)
{
	json_decref(report.all);
	json_decref(report.titles);
}
