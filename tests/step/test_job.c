/* Layouts, sets of ranks, and the job description. */
#include "../../plugins/slurm/multi_prog.h"
#include "../../plugins/slurm/slots.h"
#include "blocks.h"
#include "job/job.h"
#include "job/rank_set.h"

static void assert_refused(uint32_t nodes, uint32_t ranks, const char *reason)
{
	struct dconn_error error;
	struct layout layout;
	bool made = layout_init(&layout, nodes, ranks, &error);

	for (uint32_t rank = 0; made && rank < ranks; rank++)
		layout.node_of[rank] = 0;
	for (dconn_node node = 0; made && node < nodes; node++)
		layout.hosts[node] = text_create("n%u", node);
	assert_false(made && layout_finish(&layout, &error));
	assert_contains(error.text, reason);
	layout_free(&layout);
}

static void layouts_past_a_limit_are_refused_with_the_limit(void **state)
{
	assert_refused(0, 1, "from 1 to 1048576 nodes");
	assert_refused(DCONN_MAX_NODES + 1, MAX_RANKS, "from 1 to 1048576 nodes");
	assert_refused(1, MAX_RANKS + 1, "to 67108864 ranks");
	assert_refused(1, MAX_RANKS_PER_NODE + 1, "from 1 to 65535 ranks, but n0 has 65536");
	assert_refused(2, 2, "but n1 has 0");
}

static void description_survives_the_wire_and_no_part_of_it_passes(void **state)
{
	struct job job = { "7.0",
			   "slurm.pmix.7.0",
			   "Slurm",
			   7,
			   .layout = layout_in_blocks(3, 2),
			   .auth.node = 2,
			   .server_dir = "/a",
			   .scratch_dir = "/b",
			   .ports = { 10, 20 },
			   .site = { NULL, "ucx" } },
		   copy;
	struct writer writer = { 0 };
	struct bytes bytes;

	job_write(&job, &writer);
	bytes = writer_bytes(&writer);
	assert_true(job_read(&copy, bytes, NULL));
	assert_string_equal(job_host(&copy), "n2");
	assert_int_equal(job_local_ranks(&copy).count, 2);
	assert_int_equal(job_local_ranks(&copy).ranks[0], 4);
	assert_string_equal(copy.scratch_dir, "/b");
	assert_string_equal(copy.site[1], "ucx");
	assert_int_equal(copy.ports.last, 20);
	layout_free(&copy.layout);
	while (bytes.size-- > 0) {
		assert_false(job_read(&copy, bytes, NULL));
		layout_free(&copy.layout);
	}
	writer_free(&writer);
	layout_free(&job.layout);
}

static void description_of_another_protocol_gives_its_release(void **state)
{
	struct writer writer = { 0 };
	struct job job;

	release_write(&(struct release){ "99.0", "protocol 0" }, &writer);
	assert_false(job_read(&job, writer_bytes(&writer), NULL));
	assert_false(release_is_compatible(&job.launcher_release));
	assert_string_equal(job.launcher_release.version, "99.0");
	writer_free(&writer);
}

static void ranks_in_any_order_make_the_same_runs(void **state)
{
	uint32_t ranks[] = { 9, 2, 3, 2, 7, 1 };
	const struct rank_run runs[] = { { 1, 4 }, { 7, 8 }, { 9, 10 } };
	struct writer writer = { 0 };
	struct rank_set set, copy;
	struct reader reader;

	set = rank_set_of(ranks, COUNT_OF(ranks));
	rank_set_write(&set, &writer);
	reader = reader_of(writer_bytes(&writer));
	rank_set_read(&copy, &reader, 10);
	assert_true(reader_done(&reader));
	assert_int_equal(copy.run_count, COUNT_OF(runs));
	assert_memory_equal(copy.runs, runs, sizeof(runs));
	for (uint32_t rank = 0; rank < 12; rank++)
		assert_int_equal(rank_set_has(&copy, rank), (0x28e >> rank) & 1);
	rank_set_free(&copy);
	reader = reader_of(writer_bytes(&writer));
	rank_set_read(&copy, &reader, 9);
	assert_true(reader.failed);
	rank_set_free(&set);
	writer_free(&writer);
}

static void an_empty_set_has_no_rank_and_survives_the_wire(void **state)
{
	uint32_t unused = 0;
	struct rank_set set = rank_set_of(&unused, 0), copy;
	struct writer writer = { 0 };
	struct reader reader;

	rank_set_write(&set, &writer);
	reader = reader_of(writer_bytes(&writer));
	rank_set_read(&copy, &reader, 10);
	assert_true(reader_done(&reader));
	assert_int_equal(copy.run_count, 0);
	assert_false(rank_set_has(&copy, 0));
	rank_set_free(&copy);
	rank_set_free(&set);
	writer_free(&writer);
}

static void each_line_of_a_multi_prog_file_that_gets_a_rank_is_an_application(void **state)
{
	static const char file[] = "# 0 comment\r\n\r\n 4,1-2 a \\\n5 argument\n2 shadowed\n"
				   "99 none\n0 b\n* c";
	const uint32_t apps[] = { 1, 0, 0, 2, 0, 2 };
	struct layout layout = layout_in_blocks(2, 3);

	multi_prog_assign(file, &layout);
	assert_memory_equal(layout.app_of, apps, sizeof(apps));
	layout_free(&layout);
}

static uint32_t slots_of(const char *value, uint32_t per_slot)
{
	setenv("SLOTS", value, true);
	return slots_in_variable("SLOTS", per_slot);
}

static void slots_are_summed_over_nodes_and_components(void **state)
{
	static const char *const malformed[] = { "",   "2,", "2(x",        "2(x3",         "2(x0)",
						 "-1", "2 ", "4294967296", "65536(x65536)" };

	assert_int_equal(slots_in_variable("SLOTS", 1), 0);
	assert_int_equal(slots_of("4(x2),1,3(x10)", 1), 39);
	assert_int_equal(slots_of("5(x2),1", 2), 4);
	for (size_t i = 0; i < COUNT_OF(malformed); i++)
		assert_int_equal(slots_of(malformed[i], 1), 0);
	setenv("SLOTS_HET_GROUP_0", "1", true);
	setenv("SLOTS_HET_GROUP_1", "2(x3)", true);
	assert_int_equal(slots_of("1", 1), 7);
}

static void a_command_is_its_words_with_spaces(void **state)
{
	static char first[] = "a", empty[] = "", last[] = "b c";
	char *const words[] = { first, empty, last, NULL };
	char *whole = job_join_command(words, SIZE_MAX), *part = job_join_command(words, 1);

	assert_string_equal(whole, "a  b c");
	assert_string_equal(part, "a");
	assert_null(job_join_command(words, 0));
	free(whole);
	free(part);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(layouts_past_a_limit_are_refused_with_the_limit),
		cmocka_unit_test(description_survives_the_wire_and_no_part_of_it_passes),
		cmocka_unit_test(description_of_another_protocol_gives_its_release),
		cmocka_unit_test(ranks_in_any_order_make_the_same_runs),
		cmocka_unit_test(an_empty_set_has_no_rank_and_survives_the_wire),
		cmocka_unit_test(each_line_of_a_multi_prog_file_that_gets_a_rank_is_an_application),
		cmocka_unit_test(slots_are_summed_over_nodes_and_components),
		cmocka_unit_test(a_command_is_its_words_with_spaces),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
