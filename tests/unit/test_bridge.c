/*
 * What the bridge does to libpmix's own packing. A client of release 5 is stood for by its greeting
 * and by the shape of its messages. On any libpmix but 4.2.2, nothing may change.
 */
#include <pmix_tool.h>

#include "agent/bridge.h"
#include "sanitizers.h"
#include "unit.h"

#define IS_BRIDGED (PMIX_NUMERIC_VERSION == 0x00040202)
#define GROUP_DESTRUCT_COMMAND 28

static pmix_proc_t members[] = { { "job", 3 }, { "job", 7 } };
static const char *claimed_version;

/* Stands for the library that the agent finds when it runs. */
const char *PMIx_Get_version(void)
{
	return claimed_version;
}

static void greet(const char *client_release, const char *own_version)
{
	uint8_t rest[32] = { 0 };

	claimed_version = own_version;
	memcpy(rest + sizeof(pmix_rank_t), client_release, strlen(client_release) + 1);
	bridge_on_greeting((struct bytes){ rest, sizeof(rest) });
}

static void put(pmix_data_buffer_t *buffer, void *values, int32_t count, pmix_data_type_t type)
{
	assert_ok(PMIx_Data_pack(NULL, buffer, values, count, type));
}

static pmix_status_t take(pmix_data_buffer_t *buffer, void *values, int32_t count,
			  pmix_data_type_t type)
{
	return PMIx_Data_unpack(NULL, buffer, values, &count, type);
}

static void expect_size(pmix_data_buffer_t *buffer, size_t wanted)
{
	size_t size = 0;

	assert_ok(take(buffer, &size, 1, PMIX_SIZE));
	assert_int_equal(size, wanted);
}

static void check_reply(bool gains_members)
{
	struct bridged_reply reply = {
		.id = 0x1234,
		.members = &(pmix_data_array_t){ PMIX_PROC, COUNT_OF(members), members },
	};
	pmix_proc_t found[COUNT_OF(members)];
	pmix_data_buffer_t buffer = { 0 };

	bridge_add(&reply);
	put(&buffer, &(size_t){ 99 }, 1, PMIX_SIZE);
	put(&buffer, &reply.id, 1, PMIX_SIZE);
	bridge_remove(&reply);
	put(&buffer, &reply.id, 1, PMIX_SIZE);

	expect_size(&buffer, 99);
	if (gains_members) {
		expect_size(&buffer, COUNT_OF(members));
		assert_ok(take(&buffer, found, COUNT_OF(found), PMIX_PROC));
		assert_string_equal(found[1].nspace, "job");
		assert_int_equal(found[1].rank, 7);
	}
	expect_size(&buffer, reply.id);
	expect_size(&buffer, reply.id);
	free(buffer.base_ptr);
}

/* Reads a request, which claims so many members and has two, as far as the group's name. */
static pmix_status_t open_request(pmix_data_buffer_t *buffer, uint8_t command, size_t claimed)
{
	char *name = NULL;
	pmix_status_t status;

	put(buffer, &command, 1, PMIX_COMMAND);
	put(buffer, &(const char *){ "group" }, 1, PMIX_STRING);
	put(buffer, &claimed, 1, PMIX_SIZE);
	put(buffer, members, COUNT_OF(members), PMIX_PROC);
	put(buffer, &(size_t){ 99 }, 1, PMIX_SIZE);
	assert_ok(take(buffer, &command, 1, PMIX_COMMAND));
	status = take(buffer, (void *)&name, 1, PMIX_STRING);
	free(name);
	return status;
}

static void check_request(uint8_t command, bool loses_members)
{
	pmix_data_buffer_t buffer = { 0 };

	assert_ok(open_request(&buffer, command, COUNT_OF(members)));
	expect_size(&buffer, loses_members ? 99 : COUNT_OF(members));
	free(buffer.base_ptr);
}

static void check_messages(bool are_translated)
{
	assert_int_equal(bridge_is_needed(), are_translated);
	check_reply(are_translated);
	check_request(GROUP_DESTRUCT_COMMAND, are_translated);
	check_request(GROUP_DESTRUCT_COMMAND - 1, false);
}

static void translates_only_for_release_5(void **state)
{
	greet("5.0.7", "OpenPMIx 4.2.2rc2 (PMIx Standard: 4.2");
	check_messages(IS_BRIDGED);
	greet("4.2.2rc2", "OpenPMIx 4.2.2rc2 (PMIx Standard: 4.2");
	check_messages(false);
}

static void does_nothing_on_a_library_that_was_replaced(void **state)
{
	static const char *const versions[] = { "OpenPMIx 5.0.7", "OpenPMIx 4.2.9",
						"OpenPMIx 4.2.20" };

	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		greet("5.0.7", versions[i]);
		check_messages(false);
	}
}

static void refuses_a_wrong_count_of_members(void **state)
{
	static const size_t counts[] = { 0, 1, SIZE_MAX };

	greet("5.0.7", "OpenPMIx 4.2.2");
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		pmix_data_buffer_t buffer = { 0 };
		const pmix_status_t status =
			open_request(&buffer, GROUP_DESTRUCT_COMMAND, counts[i]);

		assert_int_equal(status != PMIX_SUCCESS, IS_BRIDGED);
		free(buffer.base_ptr);
	}
	greet("4.2.2", "OpenPMIx 4.2.2");
}

static int start_libpmix(void **state)
{
	pmix_info_t alone = { PMIX_TOOL_DO_NOT_CONNECT, .value = { PMIX_BOOL, .data.flag = true } };
	pmix_proc_t self;

	claimed_version = "";
	return PMIx_tool_init(&self, &alone, 1);
}

static int stop_libpmix(void **state)
{
	return PMIx_tool_finalize();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(translates_only_for_release_5),
		cmocka_unit_test(does_nothing_on_a_library_that_was_replaced),
		cmocka_unit_test(refuses_a_wrong_count_of_members),
	};

	sanitizers_prepare();
	return cmocka_run_group_tests(tests, start_libpmix, stop_libpmix);
}
