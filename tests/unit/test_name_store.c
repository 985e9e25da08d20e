/* The store of published names, with no head around it. */
#include "head/services/name_store.h"
#include "unit.h"

static const struct name_party alice = { 0, "root", 0, "n1" }, neighbour = { 1, "child", 0, "n1" },
			       sibling = { 0, "root", 1, "n2" }, cousin = { 1, "child", 1, "n2" };

static struct name_store store;

static int clear(void **state)
{
	name_store_clear(&store);
	return store.size != 0 || store.by_key != NULL;
}

/* A call with a key for each letter of `keys`. It lasts until the next. */
static const struct name_call *call_of(struct name_party caller, enum name_range range,
				       enum name_life life, const char *keys, struct bytes value)
{
	static struct name_call call;
	static struct writer items;

	writer_free(&items);
	for (; *keys; keys++)
		name_item_write((struct name_item){ (char[]){ *keys, 0 }, value }, &items);
	call = (struct name_call){
		.caller = caller, .range = range, .life = life, .items = writer_bytes(&items)
	};
	return &call;
}

static const struct name_call *asking(struct name_party caller, enum name_range range,
				      const char *keys)
{
	return call_of(caller, range, 0, keys, (struct bytes){ 0 });
}

/* The value is the range, so that a lookup shows which name it found. */
static enum rpc_status publish(struct name_party caller, enum name_range range, enum name_life life,
			       const char *keys)
{
	return name_store_publish(&store, call_of(caller, range, life, keys,
						  (struct bytes){ &(uint8_t){ range }, 1 }));
}

static uint32_t count(struct name_party caller, const char *keys)
{
	return name_store_count(&store, asking(caller, NAME_RANGE_JOB, keys));
}

/* -1 if there is none. */
static int value_of(struct name_party caller, enum name_range range, const char *key)
{
	struct writer answer = { 0 };
	enum rpc_status status = name_store_lookup(&store, asking(caller, range, key), &answer);
	struct reader reader = reader_of(writer_bytes(&answer));
	struct name_found found;
	int value = name_found_next(&reader, &found) ? found.item.value.data[0] : -1;

	assert_true(reader_done(&reader));
	assert_int_equal(status, value < 0 ? RPC_NOT_FOUND : RPC_OK);
	writer_free(&answer);
	return value;
}

static void nearest_range_wins(void **state)
{
	for (enum name_range range = 0; range < NAME_RANGES; range++)
		assert_ok(publish(alice, range, NAME_WITH_STEP, "a"));
	assert_int_equal(value_of(alice, NAME_RANGE_JOB, "a"), NAME_RANGE_PROCESS);
	assert_int_equal(value_of(neighbour, NAME_RANGE_JOB, "a"), NAME_RANGE_HOST);
	assert_int_equal(value_of(sibling, NAME_RANGE_JOB, "a"), NAME_RANGE_STEP);
	assert_int_equal(value_of(cousin, NAME_RANGE_JOB, "a"), NAME_RANGE_JOB);
	assert_int_equal(value_of(cousin, NAME_RANGE_STEP, "a"), -1);
	assert_int_equal(value_of(cousin, NAME_RANGE_HOST, "a"), -1);
}

static void duplicate_publishes_nothing(void **state)
{
	assert_ok(publish(alice, NAME_RANGE_STEP, NAME_WITH_STEP, "b"));
	assert_int_equal(publish(sibling, NAME_RANGE_STEP, NAME_WITH_STEP, "abc"), RPC_DUPLICATE);
	assert_int_equal(publish(alice, NAME_RANGE_STEP, NAME_WITH_STEP, "cc"), RPC_DUPLICATE);
	assert_int_equal(count(alice, "abc"), 1);
	assert_ok(publish(cousin, NAME_RANGE_STEP, NAME_WITH_STEP, "b"));
}

static void each_life_ends_in_its_time(void **state)
{
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_UNTIL_READ, "r"));
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_WITH_PROCESS, "p"));
	assert_ok(publish(sibling, NAME_RANGE_JOB, NAME_WITH_PROCESS, "q"));
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_WITH_STEP, "s"));
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_WITH_FAMILY, "f"));
	name_store_end_step(&store, cousin.step);
	assert_int_equal(count(cousin, "rpqsf"), 5);
	name_store_end_process(&store, &alice);
	assert_int_equal(count(cousin, "p"), 0);
	assert_int_equal(count(cousin, "rqsf"), 4);
	name_store_end_step(&store, alice.step);
	assert_int_equal(count(cousin, "qs"), 0);
	assert_int_equal(value_of(cousin, NAME_RANGE_JOB, "r"), NAME_RANGE_JOB);
	assert_int_equal(count(cousin, "r"), 0);
	assert_int_equal(count(cousin, "f"), 1);
}

static void only_the_publisher_unpublishes(void **state)
{
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_WITH_STEP, "ab"));
	assert_ok(publish(sibling, NAME_RANGE_JOB, NAME_WITH_STEP, "c"));
	assert_int_equal(name_store_unpublish(&store, asking(sibling, NAME_RANGE_JOB, "a")),
			 RPC_NOT_FOUND);
	assert_int_equal(name_store_unpublish(&store, asking(alice, NAME_RANGE_HOST, "a")),
			 RPC_NOT_FOUND);
	assert_ok(name_store_unpublish(&store, asking(alice, NAME_RANGE_JOB, "a")));
	assert_int_equal(count(alice, "abc"), 2);
	assert_ok(name_store_unpublish(&store, asking(alice, NAME_RANGE_JOB, "")));
	assert_int_equal(count(alice, "ab"), 0);
	assert_int_equal(count(alice, "c"), 1);
}

static void store_and_answer_are_bounded(void **state)
{
	static uint8_t zeros[MAX_PUBLISHED / 16];
	const struct bytes value = { zeros, sizeof(zeros) };
	struct writer answer = { 0 };

	for (char key[] = "a"; key[0] <= 'p'; key[0]++)
		assert_int_equal(name_store_publish(&store, call_of(alice, 0, 1, key, value)),
				 key[0] < 'p' ? RPC_OK : RPC_NO_ROOM);
	assert_int_equal(name_store_lookup(&store, asking(alice, 0, "aaaaaaaaaaaaaaaa"), &answer),
			 RPC_NO_ROOM);
	assert_null(answer.buffer);
	assert_ok(name_store_unpublish(&store, asking(alice, 0, "a")));
	assert_ok(name_store_publish(&store, call_of(alice, 0, 1, "p", value)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(nearest_range_wins, clear),
		cmocka_unit_test_teardown(duplicate_publishes_nothing, clear),
		cmocka_unit_test_teardown(each_life_ends_in_its_time, clear),
		cmocka_unit_test_teardown(only_the_publisher_unpublishes, clear),
		cmocka_unit_test_teardown(store_and_answer_are_bounded, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
