/* How the verbs backend ranks ports and finds paths, on fabrics that need not exist here. */
#include <arpa/inet.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "../../plugins/verbs/device/address.h"
#include "../../plugins/verbs/device/sysfs.h"
#include "unit.h"

enum {
	WIDTH_1X = 1,
	WIDTH_4X = 2,
	WIDTH_2X = 16
};
enum {
	SPEED_FDR = 16,
	SPEED_EDR = 32,
	SPEED_HDR = 64,
	SPEED_NDR = 128
};

static struct port port_with(enum ibv_gid_type type, const char *gid, uint16_t lid)
{
	struct port port = { .number = 2,
			     .pkey = 0xffff,
			     .attributes = { .active_width = WIDTH_4X,
					     .active_speed = SPEED_EDR,
					     .active_mtu = IBV_MTU_2048,
					     .lid = lid },
			     .gid = { .gid_type = type, .gid_index = 3 } };

	assert_int_equal(inet_pton(AF_INET6, gid, port.gid.gid.raw), 1);
	return port;
}

static struct port at_speed(struct port port, uint8_t width, uint8_t speed)
{
	port.attributes.active_width = width;
	port.attributes.active_speed = speed;
	return port;
}

static void ports_are_ranked(void **state)
{
	const struct port own = port_with(IBV_GID_TYPE_ROCE_V2, "2001:db8::1", 0);
	const struct port infiniband = port_with(IBV_GID_TYPE_IB, "fe80::1", 1);
	const struct in6_addr own_ip = gid_as_ip(&own.gid.gid);
	const struct port best_first[] = {
		at_speed(infiniband, WIDTH_4X, SPEED_NDR),
		at_speed(infiniband, WIDTH_4X, SPEED_HDR),
		at_speed(infiniband, WIDTH_2X, SPEED_HDR),
		infiniband,
		own,
		port_with(IBV_GID_TYPE_ROCE_V2, "::ffff:192.0.2.1", 0),
		port_with(IBV_GID_TYPE_ROCE_V2, "2001:db8::2", 0),
		port_with(IBV_GID_TYPE_ROCE_V2, "fe80::1", 0),
		port_with(IBV_GID_TYPE_ROCE_V1, "2001:db8::1", 0),
		port_with(IBV_GID_TYPE_ROCE_V1, "fe80::1", 0),
		at_speed(infiniband, WIDTH_4X, SPEED_FDR),
		at_speed(own, WIDTH_1X, SPEED_EDR),
		at_speed(own, 0, 0),
	};

	for (size_t i = 1; i < COUNT_OF(best_first); i++)
		assert_true(port_merit(&best_first[i - 1], &own_ip) >
			    port_merit(&best_first[i], &own_ip));
	assert_true(port_merit(&best_first[COUNT_OF(best_first) - 1], NULL) > 0);
}

/* As a peer would have it. */
static struct address address_sent_by(struct port port)
{
	struct address address = address_of_port(&port), decoded;
	uint8_t bytes[ADDRESS_SIZE];

	address.reads = 4;
	address.qp_number = NUMBER_MASK;
	address.qkey = QKEY_MASK;
	address_encode(&address, bytes);
	assert_true(address_decode(&decoded, bytes, sizeof(bytes)));
	assert_int_equal(decoded.mtu, port.attributes.active_mtu);
	assert_int_equal(decoded.reads, 4);
	assert_int_equal(decoded.qp_number, NUMBER_MASK);
	assert_int_equal(decoded.qkey, QKEY_MASK);
	return decoded;
}

static void expect_path(struct port from, struct port to, bool by_gid)
{
	const struct address address = address_sent_by(to);
	const struct ibv_ah_attr path = address_path(&from, &address);

	assert_int_equal(path.port_num, from.number);
	assert_int_equal(path.dlid, to.attributes.lid);
	assert_int_equal(path.is_global, by_gid);
	if (!by_gid)
		return;
	assert_memory_equal(&path.grh.dgid, &to.gid.gid, sizeof(to.gid.gid));
	assert_int_equal(path.grh.sgid_index, from.gid.gid_index);
	assert_true(path.grh.hop_limit > 1);
}

static void a_path_has_a_gid_only_where_it_needs_one(void **state)
{
	const struct port here = port_with(IBV_GID_TYPE_IB, "fe80::1", 1);
	struct port there = port_with(IBV_GID_TYPE_IB, "fe80::2", 0xbfff);

	expect_path(here, there, false);
	expect_path(here, port_with(IBV_GID_TYPE_IB, "fec0::2", 7), true);
	there.attributes.flags = IBV_QPF_GRH_REQUIRED;
	expect_path(here, there, true);
	expect_path(there, here, true);
	expect_path(port_with(IBV_GID_TYPE_ROCE_V2, "::ffff:192.0.2.1", 0),
		    port_with(IBV_GID_TYPE_ROCE_V2, "::ffff:192.0.2.2", 0), true);
}

static void only_fabrics_of_one_kind_meet(void **state)
{
	const struct address all[] = {
		address_sent_by(port_with(IBV_GID_TYPE_IB, "fe80::1", 9)),
		address_sent_by(port_with(IBV_GID_TYPE_ROCE_V1, "fe80::1", 0)),
		address_sent_by(port_with(IBV_GID_TYPE_ROCE_V2, "fe80::1", 0)),
		address_sent_by(port_with(IBV_GID_TYPE_ROCE_V2, "::ffff:192.0.2.1", 0)),
	};
	struct dconn_error error;

	for (size_t a = 0; a < COUNT_OF(all); a++)
		for (size_t b = 0; b < COUNT_OF(all); b++)
			assert_int_equal(address_reaches(&all[a], &all[b], &error), a == b);
	assert_false(address_reaches(&all[3], &all[0], &error));
	assert_string_equal(error.text, "it is on InfiniBand, and this node on RoCE v2 over IPv4");
	assert_string_equal(address_text(&all[0]).text, "LID 9");
	assert_string_equal(address_text(&all[3]).text, "192.0.2.1");
}

static struct port in_partitions(uint16_t first, uint16_t second, uint16_t third)
{
	struct port port = port_with(IBV_GID_TYPE_IB, "fe80::1", 1);
	const uint16_t table[] = { first, second, third };

	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (port_weigh_pkey(&port, i, table[i]))
			break;
	assert_int_equal(port.pkey, table[port.pkey_index]);
	return port;
}

static void the_first_full_membership_is_used(void **state)
{
	const struct address full = address_sent_by(in_partitions(0xffff, 0x8001, 0));
	const struct address limited = address_sent_by(in_partitions(0x7fff, 0x0001, 0));
	const struct address tenant = address_sent_by(in_partitions(0x7fff, 0x8000, 0x8002));
	struct dconn_error error;

	assert_true(address_reaches(&full, &limited, NULL));
	assert_true(address_reaches(&tenant, &tenant, NULL));
	assert_false(address_reaches(&limited, &limited, NULL));
	assert_false(address_reaches(&full, &tenant, &error));
	assert_string_equal(error.text, "its P_Key 0x8002 and this node's 0xffff do not match");
}

static void a_malformed_address_is_refused(void **state)
{
	const struct address good = address_sent_by(port_with(IBV_GID_TYPE_IB, "fe80::1", 1));
	struct address bad[] = { good, good, good, good, good, good }, decoded;
	uint8_t bytes[ADDRESS_SIZE + 1] = { 0 };

	bad[0].fabric = IBV_GID_TYPE_ROCE_V2 + 1;
	bad[1].mtu = IBV_MTU_256 - 1;
	bad[2].mtu = IBV_MTU_4096 + 1;
	bad[3].reads = 0;
	bad[4].qp_number++;
	bad[5].qkey++;
	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		address_encode(&bad[i], bytes);
		assert_false(address_decode(&decoded, bytes, ADDRESS_SIZE));
	}
	address_encode(&good, bytes);
	for (size_t size = 0; size <= sizeof(bytes); size++)
		assert_int_equal(address_decode(&decoded, bytes, size), size == ADDRESS_SIZE);
}

/* A folder in place of /sys. */
static char root[sizeof("/tmp/dconn-test-XXXXXX")];

static int make_root(void **state)
{
	snprintf(root, sizeof(root), "/tmp/dconn-test-XXXXXX");
	return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

static int remove_root(void **state)
{
	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define sysfs_test(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

static void write_file(const char *name, const char *line)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = strchr(path + sizeof(root), '/'); slash;
	     slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fprintf(file, "%s\n", line);
	assert_ok(fclose(file));
}

/* For XDR, libibverbs gives NDR's bit in active_speed. */
static uint64_t merit_at_rate(uint8_t width, const char *rate)
{
	struct port port = at_speed(port_with(IBV_GID_TYPE_IB, "fe80::1", 1), width, SPEED_NDR);

	write_file("class/infiniband/mlx5_0/ports/2/rate", rate);
	sysfs_describe_port(root, "mlx5_0", &port);
	return port_merit(&port, NULL);
}

static void xdr_is_faster_than_ndr(void **state)
{
	const uint64_t ndr = merit_at_rate(WIDTH_4X, "400 Gb/sec (4X NDR)");

	assert_true(merit_at_rate(WIDTH_4X, "800 Gb/sec (4X XDR)") > ndr);
	assert_true(merit_at_rate(WIDTH_2X, "400 Gb/sec (2X XDR)") == ndr);
	assert_true(merit_at_rate(WIDTH_1X, "2.5 Gb/sec (1X SDR)") < ndr);
	assert_true(merit_at_rate(WIDTH_4X, "") > merit_at_rate(WIDTH_4X, "200 Gb/sec (4X HDR)"));
}

static void expect_qos(enum ibv_gid_type type, int asked_class, int asked_level, int traffic_class,
		       int service_level)
{
	struct port port = port_with(type, "2001:db8::1", 1);
	const struct address peer = address_sent_by(port_with(type, "2001:db9::2", 2));

	sysfs_describe_port(root, "mlx5_0", &port);
	assert_true(port_set_qos(&port, asked_class, asked_level, NULL));
	const struct ibv_ah_attr path = address_path(&port, &peer);

	assert_int_equal(path.grh.traffic_class, traffic_class);
	assert_int_equal(path.sl, service_level);
}

static void the_traffic_class_is_the_users_or_the_sites_or_the_usual_one(void **state)
{
	static const char tos[] = "kernel/config/rdma_cm/mlx5_0/ports/2/default_roce_tos";
	static const char global[] = "class/infiniband/mlx5_0/tc/2/traffic_class";

	expect_qos(IBV_GID_TYPE_ROCE_V2, DCONN_AUTO, DCONN_AUTO, 106, 0);
	write_file(tos, "0");
	write_file(global, "");
	expect_qos(IBV_GID_TYPE_ROCE_V2, DCONN_AUTO, DCONN_AUTO, 106, 0);
	write_file(tos, "162");
	expect_qos(IBV_GID_TYPE_ROCE_V2, DCONN_AUTO, DCONN_AUTO, 162, 0);
	write_file(global, "Global tclass=41");
	expect_qos(IBV_GID_TYPE_ROCE_V2, DCONN_AUTO, DCONN_AUTO, 41, 0);
	expect_qos(IBV_GID_TYPE_ROCE_V2, 0, 3, 0, 3);
	expect_qos(IBV_GID_TYPE_ROCE_V1, DCONN_AUTO, 7, 0, 7);
	expect_qos(IBV_GID_TYPE_IB, DCONN_AUTO, DCONN_AUTO, 0, 0);
	expect_qos(IBV_GID_TYPE_IB, 8, 15, 8, 15);
}

static void roce_has_eight_service_levels(void **state)
{
	struct port port = port_with(IBV_GID_TYPE_ROCE_V2, "2001:db8::1", 0);
	struct dconn_error error;

	assert_false(port_set_qos(&port, DCONN_AUTO, 8, &error));
	assert_contains(error.text, "only 0 to 7");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ports_are_ranked),
		cmocka_unit_test(a_path_has_a_gid_only_where_it_needs_one),
		cmocka_unit_test(only_fabrics_of_one_kind_meet),
		cmocka_unit_test(the_first_full_membership_is_used),
		cmocka_unit_test(a_malformed_address_is_refused),
		sysfs_test(xdr_is_faster_than_ndr),
		sysfs_test(the_traffic_class_is_the_users_or_the_sites_or_the_usual_one),
		cmocka_unit_test(roce_has_eight_service_levels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
