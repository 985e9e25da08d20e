/*
 * A real head with more nodes than descriptors.
 *
 *   test_crowd [NODES]        with NODES, it also prints the head's CPU time
 */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>

#include "blocks.h"
#include "crowd.h"
#include "head/head.h"
#include "rpc/channel.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define MOST_LINKS 64
#define MOST_DESCRIPTORS 512

static uint32_t node_count = 3 * MOST_DESCRIPTORS / 2;
static struct in6_addr loopback;

static bool vouches(struct bytes credential, const char *claim, struct dconn_error *why_not)
{
	return true;
}

static bool signal_step(int signal_number, bool succeeded)
{
	return true;
}

static unsigned count_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");
	unsigned count = 0;

	while (dir && readdir(dir))
		count++;
	if (!dir)
		return MOST_DESCRIPTORS;
	closedir(dir);
	return count;
}

static void assert_slip_is_refused(uint16_t port, struct return_slip slip)
{
	struct writer frame = { 0 };
	int fd = net_dial(&(struct endpoint){ loopback, port });
	char answer;

	assert_int_equal(poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, PATIENCE_SECONDS * 1000), 1);
	assert_ok(fcntl(fd, F_SETFL, 0));
	frame_write(&frame, SIDEBAND_RETURN, (struct bytes){ (uint8_t *)&slip, sizeof(slip) });
	assert_true(write_all(fd, writer_bytes(&frame)));
	assert_true(read(fd, &answer, 1) <= 0);
	writer_free(&frame);
	close(fd);
}

/* Of so many nodes, one at least is parked. */
static void assert_false_slips_are_refused(uint16_t port)
{
	for (dconn_node node = 0; node < MOST_LINKS + 2; node++) {
		const struct key own = crowd_key_of(node), other = crowd_key_of(node + 1);

		assert_slip_is_refused(port, return_slip_of(&other, node, UINT32_MAX));
		assert_slip_is_refused(port, return_slip_of(&own, node, 0)); /* a used count */
		assert_slip_is_refused(port, return_slip_of(&own, node_count, 1));
	}
}

static void every_node_is_served_through_a_few_connections(void **state)
{
	static const struct head_host host = { .vouches = vouches, .signal_step = signal_step };
	struct layout layout = layout_in_blocks(node_count, 1);
	const struct head_plan plan = { &host, "1.0", &layout, .ip = &loopback };
	const struct rlimit few = { MOST_DESCRIPTORS, MOST_DESCRIPTORS };
	struct contact contact;
	struct crowd crowd;
	struct head *head;
	unsigned before;

	ip_parse("127.0.0.1", &loopback);
	crowd_fork(&crowd, node_count, MOST_LINKS);
	assert_ok(setrlimit(RLIMIT_NOFILE, &few));
	head = head_start(&plan, &contact, NULL);
	assert_non_null(head);
	before = count_descriptors() + 1; /* the socket that rings */
	crowd_start(&crowd, &contact);
	assert_eventually(count_descriptors() <= before + MOST_LINKS);
	assert_false_slips_are_refused(contact.port);
	crowd_finish(&crowd);
	assert_int_equal(head_stop(head), 0);
	layout_free(&layout);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_node_is_served_through_a_few_connections),
	};
	int failed;

	if (argc > 1 && !text_to_number(argv[1], 2 * MOST_LINKS, CROWD_MOST_NODES, &node_count)) {
		fprintf(stderr, "NODES is from %d to %d\n", 2 * MOST_LINKS, CROWD_MOST_NODES);
		return 2;
	}
	failed = cmocka_run_group_tests(tests, NULL, NULL);
	if (argc > 1)
		printf("%u nodes: the head took %.0f ms of CPU\n", node_count,
		       (double)clock_read_us(CLOCK_PROCESS_CPUTIME_ID) / 1000);
	return failed;
}
