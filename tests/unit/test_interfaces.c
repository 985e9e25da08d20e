/* Lists of interfaces and subnets, as people type them. */
#include "net/interfaces.h"
#include "unit.h"

static const char *const machine[][2] = {
	{ "eno1", "192.168.1.5" }, { "docker0", "172.17.0.1" }, { "ib0", "10.1.130.5" },
	{ "ib1", "10.2.0.5" },     { "bond0.12", "10.10.0.5" }, { "enP1s0", "2001:db8:1::5" },
};

/* The first of the best. */
static const char *choice(const char *list)
{
	const char *chosen = "none";
	unsigned best = 0;

	for (size_t i = 0; i < COUNT_OF(machine); i++) {
		struct interface interface;

		memcpy(interface.name, machine[i][0], strlen(machine[i][0]) + 1);
		assert_true(ip_parse(machine[i][1], &interface.ip));
		if (interface_list_rank(list, &interface) > best) {
			best = interface_list_rank(list, &interface);
			chosen = machine[i][0];
		}
	}
	return chosen;
}

static void each_form_finds_its_interface(void **state)
{
	static const char *const cases[][2] = {
		{ "ib0", "ib0" },
		{ " IB1\r\n", "ib1" },
		{ "\"ib1\"", "ib1" },
		{ "=ib1", "ib1" },
		{ "enp1s0", "enP1s0" },
		{ "bond0.12", "bond0.12" },
		{ "ib*", "ib0" },
		{ "ib[1-3]", "ib1" },
		{ "ib9, ib1 ib0", "ib1" },
		{ "10.2.0.0/16;eno1", "ib1" },
		{ "10.2.0.5", "ib1" },
		{ "10.1.0.0/16", "ib0" },
		{ "10.1.7.7/16", "ib0" },
		{ "10.1/16", "ib0" },
		{ "10/8", "ib0" },
		{ "10.1.128.0/17", "ib0" },
		{ "10.2.0.0/255.255.0.0", "ib1" },
		{ "10.10.*", "bond0.12" },
		{ "2001:DB8::/32", "enP1s0" },
		{ "::/0", "enP1s0" },
		{ "^eno1,docker*", "ib0" },
		{ "^=eno1, ^172.16/12, 10.1/16", "ib1" },
		{ "ib", "none" },
		{ "ib00", "none" },
		{ "10.1.0.0", "none" },
		{ "10.1.0.0/17", "none" },
		{ "^*", "none" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct dconn_error error;

		if (!interface_list_check(cases[i][0], &error))
			fail_msg("%s: %s", cases[i][0], error.text);
		if (strcmp(choice(cases[i][0]), cases[i][1]) != 0)
			fail_msg("%s chose %s", cases[i][0], choice(cases[i][0]));
	}
}

static void a_bad_list_gets_its_cause(void **state)
{
	static const char *const cases[][2] = {
		{ "10.1.0.0/33", "10.1.0.0/33 is neither" },
		{ "ib0,10.1.0.0/", "10.1.0.0/ is neither" },
		{ "10.1.0.256", "10.1.0.256 is neither" },
		{ "10.1", "10.1 is neither" },
		{ "10.1.0.0 / 16", "/ is neither" },
		{ "10.1.0.0/255.0.255.0", "is neither" },
		{ "2001:db8::/129", "is neither" },
		{ "ib0/16", "is neither" },
		{ "ib0,^eno1", "must come first" },
		{ ",", "such as ib0" },
		{ "^", "such as ib0" },
	};
	char too_long[INTERFACE_LIST_SIZE + 1] = "";
	struct dconn_error error;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_false(interface_list_check(cases[i][0], &error));
		assert_contains(error.text, cases[i][1]);
	}
	memset(too_long, 'x', INTERFACE_LIST_SIZE);
	assert_false(interface_list_check(too_long, &error));
	assert_contains(error.text, "longer than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_finds_its_interface),
		cmocka_unit_test(a_bad_list_gets_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
