/* The store of published names, with no head around it. */
#include "head/names/name_store.h"
#include "head/names/open_mpi_port.h"
#include "unit.h"

static const struct name_party alice = { 0, "root", 0, "n1" }, neighbour = { 1, "child", 0, "n1" },
			       sibling = { 0, "root", 1, "n2" }, cousin = { 1, "child", 1, "n2" };

static struct name_store store;

static int clear(void **state)
{
	name_store_clear(&store);
	store.on_change = NULL;
	return store.size != 0 || store.copies_size != 0 || store.by_key != NULL;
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

#define PEER 7
#define BYTE(value) ((struct bytes){ &(uint8_t){ value }, 1 })

static struct {
	unsigned added, dropped;
	uint32_t owner;
	uint64_t id;
} changes;

static void note_change(struct name_store *changed, const struct shared_name *name, bool is_added)
{
	changes.added += is_added;
	changes.dropped += !is_added;
	changes.owner = name->owner;
	changes.id = name->id;
}

static void count_visit(const struct shared_name *name, void *visits)
{
	++*(unsigned *)visits;
}

static bool add_copy(uint64_t id, enum name_life life, const char *key, struct bytes value)
{
	const struct name_call call = { .caller = { PEER, "other", 0, "n1" },
					NAME_RANGE_JOB,
					life };

	return name_store_add_copy(&store, &(struct shared_name){ PEER, id, call, { key, value } });
}

static void own_name_wins_over_a_copy(void **state)
{
	assert_true(add_copy(1, NAME_WITH_STEP, "a", BYTE(99)));
	assert_int_equal(value_of(alice, NAME_RANGE_STEP, "a"), -1);
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_WITH_STEP, "a"));
	assert_true(add_copy(2, NAME_WITH_STEP, "a", BYTE(99)));
	assert_int_equal(value_of(cousin, NAME_RANGE_JOB, "a"), NAME_RANGE_JOB);
	assert_ok(name_store_unpublish(&store, asking(alice, NAME_RANGE_JOB, "")));
	assert_int_equal(value_of(cousin, NAME_RANGE_JOB, "a"), 99);
}

static void copy_ends_by_its_id_or_with_its_step(void **state)
{
	assert_true(add_copy(1, NAME_WITH_STEP, "a", BYTE(1)));
	assert_true(add_copy(1, NAME_WITH_STEP, "a", BYTE(1)));
	assert_true(add_copy(2, NAME_WITH_STEP, "s", BYTE(1)));
	assert_true(add_copy(3, NAME_WITH_FAMILY, "f", BYTE(1)));
	name_store_drop_shared(&store, PEER, 2, "a");
	name_store_drop_shared(&store, OWN_NAME, 1, "a");
	assert_int_equal(count(alice, "asf"), 3);
	name_store_drop_shared(&store, PEER, 1, "a");
	assert_int_equal(count(alice, "a"), 0);
	name_store_end_step(&store, PEER);
	assert_int_equal(count(alice, "s"), 0);
	assert_int_equal(count(alice, "f"), 1);
}

static void peers_hear_of_shared_names_and_of_reads(void **state)
{
	unsigned visits = 0;

	store.on_change = note_change;
	assert_ok(publish(alice, NAME_RANGE_STEP, NAME_WITH_STEP, "p"));
	assert_ok(publish(alice, NAME_RANGE_JOB, NAME_WITH_STEP, "a"));
	assert_int_equal(publish(alice, NAME_RANGE_JOB, NAME_WITH_STEP, "ba"), RPC_DUPLICATE);
	assert_true(add_copy(50, NAME_UNTIL_READ, "r", BYTE(1)));
	name_store_each_shared(&store, count_visit, &visits);
	assert_true(visits == 1 && changes.added == 1 && changes.dropped == 0);
	assert_int_equal(value_of(alice, NAME_RANGE_JOB, "r"), 1);
	assert_true(changes.dropped == 1 && changes.owner == PEER && changes.id == 50);
	name_store_end_step(&store, alice.step);
	assert_true(changes.dropped == 2 && changes.owner == OWN_NAME);
}

static void copies_have_a_bound_of_their_own(void **state)
{
	static uint8_t zeros[MAX_PUBLISHED / 16];
	const struct bytes value = { zeros, sizeof(zeros) };

	for (uint64_t id = 1; id <= 16; id++)
		assert_int_equal(add_copy(id, NAME_WITH_STEP, "a", value), id < 16);
	assert_ok(name_store_publish(&store, call_of(alice, NAME_RANGE_JOB, 1, "a", value)));
}

#define ACCEPT "1213100209.0:3719780664:accept"
#define CONNECT "1213100209.0:3719780664:connect"

/* The value is the caller's step and rank. Returns it, or -1 if the call fails. */
static int call_port(enum name_verb verb, struct name_party caller, const char *key)
{
	const uint8_t own = (uint8_t)(10 * caller.step + caller.rank);
	struct writer items = { 0 }, answer = { 0 };
	struct name_call call = { verb, caller, NAME_RANGE_JOB, .life = NAME_UNTIL_READ };
	struct name_found found;
	struct reader reader;
	int value = -1;

	name_item_write((struct name_item){ key, { &own, 1 } }, &items);
	call.items = writer_bytes(&items);
	if (verb == NAME_PUBLISH && name_store_publish(&store, &call) == RPC_OK)
		value = own;
	if (verb == NAME_LOOKUP && name_store_lookup(&store, &call, &answer) == RPC_OK) {
		reader = reader_of(writer_bytes(&answer));
		assert_true(name_found_next(&reader, &found));
		value = found.item.value.data[0];
	}
	writer_free(&items);
	writer_free(&answer);
	return value;
}

static void port_serves_live_clients_in_turn(void **state)
{
	assert_true(add_copy(1, NAME_UNTIL_READ, CONNECT, BYTE(99)));
	assert_int_equal(call_port(NAME_PUBLISH, sibling, CONNECT), 1);
	assert_int_equal(call_port(NAME_PUBLISH, neighbour, CONNECT), 10);
	assert_int_equal(call_port(NAME_PUBLISH, cousin, CONNECT), 11);
	name_store_end_step(&store, PEER);
	name_store_end_process(&store, &sibling);
	for (int tries = 0; tries < 2; tries++)
		assert_int_equal(call_port(NAME_PUBLISH, alice, ACCEPT), 0);
	assert_int_equal(call_port(NAME_LOOKUP, neighbour, ACCEPT), -1);
	assert_int_equal(call_port(NAME_LOOKUP, alice, CONNECT), 10);
	assert_int_equal(call_port(NAME_LOOKUP, cousin, ACCEPT), -1);
	assert_int_equal(call_port(NAME_LOOKUP, neighbour, ACCEPT), 0);
	assert_int_equal(call_port(NAME_LOOKUP, alice, CONNECT), 11);
	assert_int_equal(call_port(NAME_LOOKUP, cousin, ACCEPT), -1);
}

/* The numbers are from ports that Open MPI 4.1 and 5.0 have opened. */
static void port_names_its_step(void **state)
{
	assert_true(port_job_is(port_key_of(ACCEPT).job, "slurm.pmix.1.1"));
	assert_true(port_job_is(18087936, "slurm.pmix.1.9"));
	assert_false(port_job_is(18087936, "slurm.pmix.1.1"));
	assert_int_equal(port_key_of("mine:accept").side, PORT_NONE);
	assert_int_equal(port_key_of("1.0:2:nextcid").side, PORT_NONE);
	assert_true(port_job_is_near(18087936, "slurm.pmix.1.100"));
	assert_false(port_job_is_near(18087936, "slurm.pmix.2.9"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(nearest_range_wins, clear),
		cmocka_unit_test_teardown(duplicate_publishes_nothing, clear),
		cmocka_unit_test_teardown(each_life_ends_in_its_time, clear),
		cmocka_unit_test_teardown(only_the_publisher_unpublishes, clear),
		cmocka_unit_test_teardown(store_and_answer_are_bounded, clear),
		cmocka_unit_test_teardown(own_name_wins_over_a_copy, clear),
		cmocka_unit_test_teardown(copy_ends_by_its_id_or_with_its_step, clear),
		cmocka_unit_test_teardown(peers_hear_of_shared_names_and_of_reads, clear),
		cmocka_unit_test_teardown(copies_have_a_bound_of_their_own, clear),
		cmocka_unit_test_teardown(port_serves_live_clients_in_turn, clear),
		cmocka_unit_test_teardown(port_names_its_step, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
