#include "cmd/summary/log_file.h"

#include "record/line.h"
#include "util/log.h"
#include "util/text.h"

#define OWN_MARK "dconn: "
/* Room for a long prefix, and for a cut line before the record. */
#define LINE_SIZE (8 * RECORD_LINE_SIZE)

enum finding {
	FOUND_NOTHING,
	FOUND_STEP,
	FOUND_DAMAGED,
	FOUND_NEWER,
};

/* Drops what does not fit, and the NULs that a crash or a rotation leaves in a log. */
static bool read_line(FILE *stream, char line[LINE_SIZE])
{
	size_t length = 0;
	int c;

	while ((c = getc_unlocked(stream)) != EOF && c != '\n')
		if (c && length < LINE_SIZE - 1)
			line[length++] = (char)c;
	line[length] = '\0';
	return c != EOF || length;
}

static double ms_in(const json_t *record, const char *key)
{
	const json_t *value = json_object_get(record, key);

	return json_is_number(value) ? json_number_value(value) : -1;
}

static enum finding parse(struct log_file *log, const char *text, struct logged_step *step)
{
	json_int_t version, nodes;

	json_decref(log->record);
	log->record = json_loads(text, 0, NULL);
	if (json_unpack(log->record, "{sI}", "version", &version) != 0)
		return FOUND_DAMAGED;
	if (version > RECORD_VERSION)
		return FOUND_NEWER;
	if (json_unpack(log->record, "{sI ss}", "nodes", &nodes, "ending", &step->ending) != 0 ||
	    version < 1 || nodes < 1 || nodes > MAX_RANKS)
		return FOUND_DAMAGED;
	step->nodes = (uint32_t)nodes;
	step->startup_ms = ms_in(log->record, "startup_ms");
	step->is_measured = json_object_size(json_object_get(log->record, "stages_ms")) > 0;
	step->slowest = json_string_value(json_object_get(log->record, "slowest_node"));
	step->lag_ms = ms_in(log->record, "lag_ms");
	step->fallbacks = json_object_get(log->record, "fallbacks");
	return FOUND_STEP;
}

static void count_skipped(struct log_file *log, enum finding finding)
{
	log->damaged += finding == FOUND_DAMAGED;
	log->newer += finding == FOUND_NEWER;
}

/*
 * A record ends its line, and may follow one that was cut. What follows a level, as in "dconn:
 * warning: ", is text of the job's, even if it looks like a record.
 */
static bool find_step(struct log_file *log, const char *line, struct logged_step *step)
{
	enum finding finding = FOUND_NOTHING;
	const char *mark = strstr(line, OWN_MARK);
	enum verbosity level;

	if (!mark && text_begins_with(line, "{")) { /* as a site may store them */
		finding = parse(log, line, step);
		if (text_begins_with(line, "{\"version\":"))
			count_skipped(log, finding);
	}
	for (; mark && finding != FOUND_STEP && !log_parse_line(mark, &level);
	     mark = strstr(mark + 1, OWN_MARK)) {
		if (text_begins_with(mark, RECORD_MARK)) {
			finding = parse(log, mark + strlen(RECORD_MARK), step);
			count_skipped(log, finding);
		}
	}
	return finding == FOUND_STEP;
}

bool log_file_next(struct log_file *log, struct logged_step *step)
{
	char line[LINE_SIZE];

	while (read_line(log->stream, line))
		if (find_step(log, line, step))
			return true;
	json_decref(log->record);
	log->record = NULL;
	return false;
}
