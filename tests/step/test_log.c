/* The log: its levels, the agent's lines as the monitor reads them, and the limit on their rate. */
#include <errno.h>
#include <fcntl.h>

#include "../unit/unit.h"
#include "monitor/log/agent_log.h"
#include "monitor/log/log_limit.h"
#include "util/text.h"

static char logged[4096]; /* "LEVEL|TEXT\n" for each line, as far as they fit */
static unsigned line_count;
static struct agent_log agent_log;
static int pipe_fds[2];

static void record(enum verbosity level, const char *text)
{
	text_append(logged, sizeof(logged), "%s|%s\n", verbosity_name(level), text);
	line_count++;
}

static void forget(void)
{
	logged[0] = '\0';
	line_count = 0;
}

static int set_up(void **state)
{
	forget();
	agent_log = (struct agent_log){ 0 };
	log_set_up(VERBOSITY_INFO, record);
	return pipe2(pipe_fds, O_NONBLOCK);
}

static int tear_down(void **state)
{
	close(pipe_fds[0]);
	close(pipe_fds[1]);
	return 0;
}

static void agent_writes(const char *text)
{
	assert_int_equal(write(pipe_fds[1], text, strlen(text)), strlen(text));
}

static void monitor_reads(const char *text)
{
	agent_writes(text);
	assert_true(agent_log_read(&agent_log, pipe_fds[0]));
}

static void a_level_that_is_off_evaluates_nothing(void **state)
{
	int evaluated = 0;

	log_debug("%d", ++evaluated);
	log_info("%d", ++evaluated);
	log_set_up(VERBOSITY_DEBUG, NULL);
	log_error("%d", ++evaluated);
	assert_int_equal(evaluated, 1);
	assert_string_equal(logged, "info|1\n");
}

static void a_call_gives_one_line_and_keeps_errno(void **state)
{
	log_name_thread("n1");
	errno = EPIPE;
	log_warn("a\nb\033[2J\xc2\x9b%s", "c\r");
	assert_int_equal(errno, EPIPE);
	log_name_thread(NULL);
	assert_string_equal(logged, "warning|n1: a b [2J  c \n");
}

static void lines_are_joined_across_reads_and_keep_their_level(void **state)
{
	monitor_reads("dconn: er");
	assert_string_equal(logged, "");
	monitor_reads("ror: one\n\n \ndconn: debug: off\ndconn: info: two\nPMIX ERROR: %s%n\nrest");
	assert_string_equal(logged, "error|one\ninfo|two\nwarning|PMIX ERROR: %s%n\n");
}

static void a_long_line_is_cut_and_the_next_is_whole(void **state)
{
	char line[3 * LOG_TEXT_SIZE] = "";

	memset(line, 'x', sizeof(line) - 1);
	monitor_reads(line);
	monitor_reads("\nnext\n");
	assert_int_equal(strspn(logged + strlen("warning|"), "x"), LOG_TEXT_SIZE - 1);
	assert_contains(logged, "x\nwarning|next\n");
	assert_int_equal(line_count, 2);
}

static void the_last_words_are_an_error_or_an_unmarked_line(void **state)
{
	monitor_reads("out of memory\ndconn: warning: fell back\ndconn: info: connected\n\n");
	assert_string_equal(agent_log.last, "out of memory");
	monitor_reads("dconn: error: cannot go on\ndconn: debug: get\n");
	assert_string_equal(agent_log.last, "cannot go on");
}

static void draining_takes_all_even_while_the_pipe_is_open(void **state)
{
	for (int i = 0; i < 5000; i++)
		agent_writes("some text\n");
	agent_writes("no newline");
	agent_log_drain(&agent_log, pipe_fds[0]);
	assert_int_equal(line_count, 5001);
	assert_string_equal(agent_log.last, "no newline");
}

static void the_end_of_the_pipe_ends_a_line(void **state)
{
	monitor_reads("cut sh");
	close(pipe_fds[1]);
	pipe_fds[1] = -1;
	assert_false(agent_log_read(&agent_log, pipe_fds[0]));
	assert_string_equal(logged, "warning|cut sh\n");
}

static void flood(struct log_limit *limit, unsigned count, uint64_t now_ms)
{
	forget();
	while (count--)
		log_limit_write(limit, VERBOSITY_DEBUG, "x", now_ms);
}

static void lines_over_the_rate_are_dropped_and_counted(void **state)
{
	struct log_limit limit = { .sink = record };

	flood(&limit, LOG_LIMIT_BURST + 7, 1000);
	assert_int_equal(line_count, LOG_LIMIT_BURST);
	flood(&limit, 1, 1000 + LIMIT_LOG_LINE_MS - 1);
	assert_int_equal(line_count, 0);
	flood(&limit, 2, 1000 + LIMIT_LOG_LINE_MS);
	assert_string_equal(logged, "warning|dropped 8 debug lines that came too fast\ndebug|x\n");
	forget();
	log_limit_flush(&limit);
	log_limit_flush(&limit);
	assert_string_equal(logged, "warning|dropped 1 debug line that came too fast\n");
	flood(&limit, 2 * LOG_LIMIT_BURST, UINT32_MAX);
	assert_int_equal(line_count, LOG_LIMIT_BURST);
}

static void a_flood_of_one_level_drops_no_other(void **state)
{
	struct log_limit limit = { .sink = record };

	flood(&limit, 2 * LOG_LIMIT_BURST, 0);
	forget();
	log_limit_write(&limit, VERBOSITY_ERROR, "the cause", 0);
	assert_string_equal(logged, "error|the cause\n");
}

#define log_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		log_test(a_level_that_is_off_evaluates_nothing),
		log_test(a_call_gives_one_line_and_keeps_errno),
		log_test(lines_are_joined_across_reads_and_keep_their_level),
		log_test(a_long_line_is_cut_and_the_next_is_whole),
		log_test(the_last_words_are_an_error_or_an_unmarked_line),
		log_test(draining_takes_all_even_while_the_pipe_is_open),
		log_test(the_end_of_the_pipe_ends_a_line),
		log_test(lines_over_the_rate_are_dropped_and_counted),
		log_test(a_flood_of_one_level_drops_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
