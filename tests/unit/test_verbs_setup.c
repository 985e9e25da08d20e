/*
 * The verbs backend's choice of a device, and its use of pinned memory. This needs the devices that
 * tests/guest/inside sets up.
 */
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "verbs_ends.h"

#define MIB ((size_t)1 << 20)
#define NOBODY 65534

static void expect_choice(const char *device, const char *own_ip, const char *chosen)
{
	struct end *end = ends_try_open(device, own_ip, NULL);

	assert_non_null(end);
	assert_string_equal(device_name(&end->transport->device), "rxe0");
	const struct endpoint_text address = address_text(&end->transport->address);

	assert_contains(address.text, chosen);
	ends_close(end);
}

static void the_best_gid_is_chosen_unless_one_is_named(void **state)
{
	expect_choice(NULL, NULL, "192.0.2.1");
	expect_choice(NULL, "127.0.0.1", "192.0.2.1");
	expect_choice(NULL, "192.0.2.2", "192.0.2.2");
	expect_choice("RXE0:1", "192.0.2.2", "192.0.2.2");
	expect_choice("rxe0:1:0", "192.0.2.2", "fe80::");
}

static void expect_refusal(const char *device, const char *reason)
{
	struct dconn_error error;

	assert_null(ends_try_open(device, NULL, &error));
	assert_contains(error.text, reason);
}

static void what_is_wrong_with_a_device_is_named(void **state)
{
	expect_refusal("mlx5_9", "no RDMA device named mlx5_9, only rxe");
	expect_refusal("rxe0:2", "rxe0 has no port 2");
	expect_refusal("rxe0:1:200", "port 1 of rxe0 has no GID at index 200");
	expect_refusal("rxe1", "port 1 of rxe1 is down");
}

/* As the kernel has it. */
static struct ibv_ah_attr path_of(const struct end *end, unsigned number)
{
	struct ibv_qp_init_attr unused;
	struct ibv_qp_attr attributes;

	assert_ok(ibv_query_qp(ends_link(end, number)->qp, &attributes, IBV_QP_AV, &unused));
	return attributes.ah_attr;
}

static void a_link_has_the_traffic_class_of_roce(void **state)
{
	struct end *from = ends_open(), *to = ends_open();

	assert_true(from->transport->device.port.rate_megabits > 0);
	ends_connect(from, to, 0);
	assert_int_equal(path_of(from, 0).grh.traffic_class, 106);
	assert_int_equal(path_of(to, 0).grh.traffic_class, 106);
}

static void set_spare_link(bool up)
{
	struct ifreq request = { .ifr_name = "rdma1", .ifr_flags = up ? IFF_UP : 0 };
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);

	assert_ok(ioctl(fd, SIOCSIFFLAGS, &request));
	close(fd);
}

static void a_port_that_goes_down_fails_the_next_dial(void **state)
{
	struct dconn_error error;
	struct end *end;

	set_spare_link(true);
	assert_eventually((end = ends_try_open("rxe1", NULL, NULL)));
	set_spare_link(false);
	assert_soon(end->transport->port_is_down);
	assert_null(dconn_backend.dial(end->transport, end->transport->encoded_address,
				       ADDRESS_SIZE, &error));
	assert_contains(error.text, "port 1 of rxe1 is down");
}

/* Root may pin any amount. */
static void limit_pinning(size_t size)
{
	assert_ok(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ size, RLIM_INFINITY }));
	assert_ok(seteuid(NOBODY));
}

static int lift_limit(void **state)
{
	return ends_close_all(state) || seteuid(0);
}

static void a_low_limit_is_named(void **state)
{
	limit_pinning(0);
	expect_refusal("rxe0", "ulimit -l is 0 KiB");
	limit_pinning(64 << 10);
	expect_refusal("rxe0", "ulimit -l is 64 KiB");
	limit_pinning(3 * MIB);
	expect_refusal("rxe0", "ulimit -l is 3072 KiB");
}

static void a_window_above_the_limit_names_it(void **state)
{
	static uint8_t memory[8 * MIB];
	struct dconn_error error;
	struct dconn_key key;

	limit_pinning(8 * MIB);
	struct end *end = ends_open();

	assert_null(
		dconn_backend.expose(end->transport, memory, sizeof(memory), true, &key, &error));
	assert_contains(error.text, "ulimit -l is 8192 KiB");
}

/* Here the two ends even share one limit. */
static void a_frame_above_the_limit_goes_by_reads(void **state)
{
	limit_pinning(8 * MIB);
	struct end *a = ends_open(), *b = ends_open();

	ends_connect(a, b, 0);
	ends_send(a, 0, 9 * MIB + 1);
	assert_int_equal(ends_link(a, 0)->outbox.offer_count, MOST_OFFERS);
	assert_soon(b->frames == 1);
}

static size_t pinned_bytes(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	size_t kib = 0;
	char line[128];

	while (status && fgets(line, sizeof(line), status))
		if (strncmp(line, "VmPin:", 6) == 0)
			kib = strtoul(line + 6, NULL, 10);
	if (status)
		fclose(status);
	return kib << 10;
}

static bool note_pinned(size_t *most)
{
	const size_t now = pinned_bytes();

	*most = now > *most ? now : *most;
	return true;
}

/* A peer is a link to the backend, so one transport can stand for all 256. */
static void with_256_peers_at_most_8_mib_are_registered(void **state)
{
	struct end *peers = ends_open();
	const size_t before = pinned_bytes();
	struct end *hub = ends_open();
	size_t most = 0;

	for (unsigned number = 0; number < MOST_LINKS; number++) {
		ends_dial(peers, hub, number);
		ends_send(peers, number, 30000);
	}
	assert_soon(note_pinned(&most) && hub->frames == MOST_LINKS);
	for (unsigned number = 0; number < MOST_LINKS; number++)
		ends_send(hub, number, 30000);
	assert_soon(note_pinned(&most) && peers->frames == MOST_LINKS);
	print_message("dconn: %zu KiB registered with %d peers\n", (most - before) >> 10,
		      MOST_LINKS);
	assert_in_range(most - before, MIB, 8 * MIB);
	assert_int_equal(hub->drops + peers->drops, 0);
	ends_close(hub);
	assert_int_equal(pinned_bytes(), before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ends_test(the_best_gid_is_chosen_unless_one_is_named),
		ends_test(what_is_wrong_with_a_device_is_named),
		ends_test(a_link_has_the_traffic_class_of_roce),
		ends_test(a_port_that_goes_down_fails_the_next_dial),
		cmocka_unit_test_teardown(a_low_limit_is_named, lift_limit),
		cmocka_unit_test_teardown(a_window_above_the_limit_names_it, lift_limit),
		cmocka_unit_test_teardown(a_frame_above_the_limit_goes_by_reads, lift_limit),
		ends_test(with_256_peers_at_most_8_mib_are_registered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
