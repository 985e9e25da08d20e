/* A step's record, on the wire and as the line that sites store. */
#include <jansson.h>

#include "blocks.h"
#include "record/line.h"
#include "util/must.h"

#define TIME 1798887001

static const struct step_record usual = {
	.draft = DRAFT_FINAL,
	.is_used = true,
	.clients = { { { PROTOCOL_PMIX, 0x040202 }, { PROTOCOL_PMI, 1 } }, 2 },
	.backends = { { "tcp", 3 }, { "relay", 1 } },
	.fallbacks = { { 2, 2 }, { 0, 1 } },
	.startup_us = 1043249,
	.stages = { { true, 31200 },
		    { true, 8100 },
		    { true, 1002300 },
		    { true, 400 },
		    { true, 1000100 },
		    { true, 1250 },
		    { true, 2000 },
		    { true, 300 },
		    { true, 900 } },
	.has_slowest = true,
	.slowest = 2,
	.lag_us = 998700,
	.result = RESULT_COMPLETED,
};

/* As the monitor gets it. */
static char *line_of(const struct step_record *record, const struct job *job)
{
	struct writer writer = { 0 };
	struct step_record copy;
	struct reader reader;

	step_record_write(record, &writer);
	reader = reader_of(must_write(&writer));
	copy = step_record_read(&reader, job->layout.node_count);
	writer_free(&writer);
	return reader_done(&reader) ? record_line(&copy, job, 1000, TIME) : NULL;
}

/* Fields may be added, but those of the sample must stay as they are. */
static void the_line_keeps_the_fields_of_version_1(void **state)
{
	struct job job = { "17.0", .layout = layout_in_blocks(4, 2) };
	json_t *sample = json_load_file(SAMPLE_FILE, JSON_DISABLE_EOF_CHECK, NULL), *value;
	char *line = line_of(&usual, &job);
	json_t *written = json_loads(line, 0, NULL);
	const char *key;

	assert_int_equal(json_object_size(sample), 15);
	json_object_foreach(sample, key, value)
		if (!json_equal(value, json_object_get(written, key)))
			fail_msg("%s differs in %s", key, line);
	json_decref(sample);
	json_decref(written);
	free(line);
	layout_free(&job.layout);
}

static void the_largest_line_is_bounded_and_printable(void **state)
{
	static const char odd[] = "\n\r\x1b[2J\"\\%s\xff\xc2\x85 dconn: record: {}";
	struct job job = { odd, .layout = layout_in_blocks(MAX_FALLBACK_NODES, 1) };
	struct step_record record = usual;
	json_t *parsed;
	char *line;

	for (dconn_node node = 0; node < MAX_FALLBACK_NODES; node++) {
		free(job.layout.hosts[node]);
		job.layout.hosts[node] = text_create("%u%s%9000s", node, odd, "");
		record.fallbacks[node].node = node;
		record.fallbacks[node].count = UINT32_MAX;
	}
	for (unsigned i = 0; i < MAX_BACKENDS; i++) {
		text_format(record.backends[i].name, BACKEND_NAME_SIZE, "%u%s", i, odd);
		record.backends[i].connections = UINT64_MAX;
	}
	for (uint32_t release = UINT32_MAX;
	     client_kinds_add(&record.clients, (struct client_kind){ PROTOCOL_PMIX, release });)
		release--;
	for (unsigned i = 0; i < STARTUP_STAGES; i++)
		record.stages[i].longest_us = UINT64_MAX;
	record.startup_us = record.lag_us = UINT64_MAX;
	line = line_of(&record, &job);
	assert_in_range(strlen(line), 1, RECORD_LINE_SIZE);
	for (const char *c = line; *c; c++)
		assert_in_range(*c, ' ', '~');
	assert_null(strstr(line, "dconn: "));
	assert_non_null(parsed = json_loads(line, 0, NULL));
	json_decref(parsed);
	free(line);
	layout_free(&job.layout);
}

static void many_fallbacks_still_fit_syslog(void **state)
{
	struct job job = { "12345678.100", .layout = layout_in_blocks(4096, 64) };
	struct step_record record = usual;
	char *line;

	for (dconn_node i = 0; i < MAX_FALLBACK_NODES; i++) {
		record.fallbacks[i].node = 4000 + i;
		record.fallbacks[i].count = 100 - i;
	}
	line = line_of(&record, &job);
	assert_in_range(strlen("[12345678.100] " RECORD_MARK) + strlen(line), 1, 500);
	assert_contains(line, "\"fallbacks\":{\"n4000\":100");
	free(line);
	layout_free(&job.layout);
}

static void a_record_that_is_out_of_range_is_refused(void **state)
{
	struct job job = { "17.0", .layout = layout_in_blocks(4, 2) };
	struct step_record records[] = { usual, usual, usual, usual };

	records[0].slowest = 4;
	records[1].fallbacks[0].node = 4;
	records[2].result = STEP_RESULTS;
	records[3].draft = RECORD_DRAFTS;
	for (size_t i = 0; i < COUNT_OF(records); i++)
		assert_null(line_of(&records[i], &job));
	layout_free(&job.layout);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_line_keeps_the_fields_of_version_1),
		cmocka_unit_test(the_largest_line_is_bounded_and_printable),
		cmocka_unit_test(many_fallbacks_still_fit_syslog),
		cmocka_unit_test(a_record_that_is_out_of_range_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
