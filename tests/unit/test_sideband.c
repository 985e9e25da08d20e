/* Junk given to dconn_sideband_input(). It is refused before any backend sees it. */
#include "cluster.h"

/* Node 0's request to node 1, which has not been passed on. */
static const struct letter *hold_request(void **state)
{
	struct cluster *cluster = cluster_start(state, 3);

	cluster_hold_sideband(cluster);
	assert_ok(cluster_send(cluster, 0, 1, 0, 10));
	return cluster_letter(cluster, 0);
}

static void expect_refused(struct cluster *cluster, dconn_node node, const void *data, size_t size)
{
	assert_int_equal(dconn_sideband_input(cluster->dc[node], data, size), DCONN_EINVAL);
}

static void expect_no_harm(struct cluster *cluster)
{
	cluster_release_sideband(cluster);
	cluster_expect(cluster, 0, 1, 0, 10);
	assert_int_equal(cluster_letter_count(cluster), 1);
}

static void noise(void **state)
{
	hold_request(state);
	expect_refused(*state, 1, NULL, 0);
	expect_refused(*state, 1, NULL, 100);
	for (uint32_t tag = 0; tag < 2000; tag++) {
		const size_t size = tag % 400 == 1 ? 1000000 : tag % 200;
		uint8_t *bytes = pattern_create(tag, size);

		expect_refused(*state, 1, bytes, size);
		free(bytes);
	}
	expect_no_harm(*state);
}

static void a_request_of_the_wrong_length(void **state)
{
	const struct letter *request = hold_request(state);
	uint8_t longer[4096] = { 0 };

	for (size_t size = 0; size < request->size; size++)
		expect_refused(*state, 1, request->bytes, size);
	assert_true(request->size < sizeof(longer));
	memcpy(longer, request->bytes, request->size);
	expect_refused(*state, 1, longer, request->size + 1);
	expect_no_harm(*state);
}

static void a_request_for_another_node(void **state)
{
	const struct letter *request = hold_request(state);

	expect_refused(*state, 0, request->bytes, request->size);
	expect_refused(*state, 2, request->bytes, request->size);
	expect_no_harm(*state);
}

/* It opens with the version, the sender, the receiver and the kind. */
static void a_request_with_a_field_out_of_range(void **state)
{
	const struct letter *request = hold_request(state);
	uint8_t copy[4096];

	assert_true(request->size <= sizeof(copy));
	for (size_t i = 0; i < sizeof(uint8_t) + 3 * sizeof(uint32_t); i++) {
		memcpy(copy, request->bytes, request->size);
		copy[i] = UINT8_MAX;
		expect_refused(*state, 1, copy, request->size);
	}
	expect_no_harm(*state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cluster_test(noise),
		cluster_test(a_request_of_the_wrong_length),
		cluster_test(a_request_for_another_node),
		cluster_test(a_request_with_a_field_out_of_range),
	};

	cluster_use_backend("tcp");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
