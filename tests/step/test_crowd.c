/*
 * A real head in a launcher that has no descriptor to spare, as srun holds one for each node.
 *
 *   test_crowd [NODES]        with NODES, it also prints the head's CPU time
 */
#include <errno.h>
#include <sys/resource.h>

#include "blocks.h"
#include "crowd.h"
#include "head/thread.h"
#include "util/clock.h"
#include "util/text.h"

/* The limit on open files is this, plus one for each node. */
#define SPARE_DESCRIPTORS 400

static uint32_t node_count = CROWD_PER_PROCESS + 100;

static bool check_credential(struct bytes credential, const char *claim,
			     struct dconn_error *why_not)
{
	return true;
}

static bool signal_step(int signal_number, bool succeeded)
{
	return true;
}

static void every_node_is_served_while_the_launchers_table_is_full(void **state)
{
	static const struct head_host host = { check_credential, .signal_step = signal_step };
	static int held[CROWD_MOST_NODES + SPARE_DESCRIPTORS];
	const rlim_t limit = node_count + SPARE_DESCRIPTORS;
	struct layout layout = layout_in_blocks(node_count, 1);
	struct in6_addr loopback;
	const struct head_plan plan = { &host, "1.0", &layout, .ip = &loopback };
	struct head_thread *head;
	struct contact contact;
	struct crowd crowd;
	uint32_t count = 0;

	ip_parse("127.0.0.1", &loopback);
	crowd_fork(&crowd, node_count);
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit }));
	while (count < node_count) /* the head starts with a copy of these */
		assert_true((held[count++] = dup(STDERR_FILENO)) >= 0);
	head = head_start(&plan, &contact, NULL);
	assert_non_null(head);
	while ((held[count] = UNSEEN(dup, STDERR_FILENO)) >= 0)
		count++;
	assert_int_equal(errno, EMFILE);
	crowd_start(&crowd, &contact);
	crowd_finish(&crowd);
	assert_int_equal(head_stop(head), 0);
	while (count)
		assert_ok(close(held[--count])); /* the head has closed only its own copies */
	layout_free(&layout);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_node_is_served_while_the_launchers_table_is_full),
	};
	int failed;

	if (argc > 1 && !text_to_number(argv[1], 1, CROWD_MOST_NODES, &node_count)) {
		fprintf(stderr, "NODES is from 1 to %d\n", CROWD_MOST_NODES);
		return 2;
	}
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	if (argc > 1)
		printf("%u nodes: the head took %.0f ms of CPU\n", node_count,
		       (double)clock_read_us(CLOCK_PROCESS_CPUTIME_ID) / 1000);
	return failed;
}
