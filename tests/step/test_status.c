/*
 * dconn status for large steps, in one process and on a simulated clock: the head's real service,
 * and for each node the agents' real part in the tree. Only what a node says of its own ranks is
 * made up.
 */
#include "blocks.h"
#include "config/limits.h"
#include "head/status/survey.h"
#include "status/print.h"
#include "util/clock.h"

#define RANKS_EACH 4
#define SLEEPER 21 /* the rank that has not called PMIx_Init */
#define SCREEN_LINES 23
#define SCREEN_WIDTH 80

struct packet {
	STAILQ_ENTRY(packet) in_order;
	bool is_for_head; /* first, since it relays all messages */
	struct rpc_message message;
};

/* What it took to get an answer. */
struct cost {
	size_t messages, bytes; /* that the head has received */
	size_t merged;          /* of those, the replies that were for itself */
	uint64_t ms;
};

static struct {
	uint64_t now_ms;
	struct layout layout;
	struct head_plan plan;
	struct head head;
	struct rpc *agents;
	bool *is_silent;
	bool has_distinct_stacks;
	STAILQ_HEAD(, packet) packets;
	struct cost cost;
	json_t *answer;
} step;

/* libevent's timers use it too. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *now)
{
	*now = (struct timespec){ (time_t)(step.now_ms / 1000),
				  (long)(step.now_ms % 1000) * 1000000 };
	return 0;
}

static enum rpc_status route(struct rpc *rpc, const struct rpc_message *message)
{
	struct packet *packet =
		NEW(struct packet, .is_for_head = rpc != &step.head.rpc, .message = *message);

	if (packet->is_for_head)
		packet->message.from.address = head_agent(&step.head, rpc->self.node);
	packet->message.topic = TOPIC_STATUS;
	packet->message.body.data = must_copy(message->body.data, message->body.size);
	STAILQ_INSERT_TAIL(&step.packets, packet, in_order);
	return RPC_OK;
}

static void describe(struct gather *gather, struct status_question question)
{
	const struct rank_list local = layout_ranks_on(&step.layout, gather->rpc->self.node);
	struct rank_run all = { 0, step.layout.rank_count };

	for (uint32_t i = 0; i < local.count; i++) {
		const uint32_t rank = local.ranks[i];
		struct rank_run own = { rank, rank + 1 };
		struct status_group state = {
			STATUS_WAITING, "in PMIx_Fence", { &own, 1 }, { &all, 1 }, 9000
		};
		char stack[64] = "app\nMPI_Init\nmain";

		if (rank == SLEEPER)
			state = (struct status_group){ STATUS_STARTING, "not yet in PMIx_Init",
						       state.ranks, .longest_ms = 9000 };
		if (rank == SLEEPER || step.has_distinct_stacks)
			text_format(stack, sizeof(stack), "app\nsleep\nwork_%u\nmain", rank);
		if (question.wants & WANT_STATES)
			status_add(&gather->status, &state);
		if (question.wants & WANT_STACKS)
			status_add_rank(&gather->status, STATUS_STACK, stack, rank);
	}
	gather_finish_one(gather);
}

static void deliver(bool is_for_head, struct rpc_message *message)
{
	struct rpc *rpc = is_for_head ? &step.head.rpc : &step.agents[message->to.node];

	if (is_for_head) {
		step.cost.messages++;
		step.cost.bytes += message->body.size;
	} else if (step.is_silent[message->to.node]) {
		return;
	}
	if (message->kind == RPC_REPLY)
		rpc_on_reply(rpc, message);
	else if (is_for_head)
		rpc_forward(rpc, *message);
	else if (message->kind == RPC_REQUEST)
		gather_serve(rpc, &step.layout, describe, message->from,
			     &(struct reader){ message->body, false });
	step.cost.merged += is_for_head && message->to.node == RPC_HEAD;
}

static void deliver_all(void)
{
	for (struct packet *packet; (packet = STAILQ_FIRST(&step.packets));) {
		STAILQ_REMOVE_HEAD(&step.packets, in_order);
		deliver(packet->is_for_head, &packet->message);
		free((uint8_t *)packet->message.body.data);
		free(packet);
	}
}

static void perform(struct runner *runner, const struct action *action)
{
	fail_msg("a question has made the error manager act");
}

static void start_step(uint32_t node_count)
{
	struct event_base *events;

	memset(&step, 0, sizeof(step));
	step.now_ms = 1000;
	events = must(event_base_new());
	STAILQ_INIT(&step.packets);
	step.layout = layout_in_blocks(node_count, RANKS_EACH);
	step.plan = (struct head_plan){ .step_name = "1.0", .layout = &step.layout };
	step.head = (struct head){ &step.plan,
				   .errors = { { &step.layout, .step_name = "1.0" }, perform } };
	step.agents = must(calloc(node_count, sizeof(*step.agents)));
	step.is_silent = must(calloc(node_count, sizeof(*step.is_silent)));
	runner_start(&step.head.errors, events);
	rpc_init(&step.head.rpc, events, ROOT_HEAD, route);
	for (dconn_node node = 0; node < node_count; node++) {
		rpc_init(&step.agents[node], events, head_agent(&step.head, node), route);
		runner_tell(&step.head.errors, &(struct fact){ FACT_ALIVE, .node = node });
	}
}

static int end_step(void **state)
{
	runner_stop(&step.head.errors);
	event_base_free(step.head.rpc.events);
	json_decref(step.answer);
	free(step.agents);
	free(step.is_silent);
	layout_free(&step.layout);
	return 0;
}

static void on_answer(struct head *head, void *context, json_t *answer)
{
	step.answer = json_incref(answer);
}

static void ask(uint32_t wants)
{
	const uint64_t asked_ms = step.now_ms;

	status_ask(&step.head, (struct status_question){ wants, UINT32_MAX }, on_answer, NULL);
	for (deliver_all(); !step.answer; deliver_all()) {
		step.now_ms += 10;
		assert_true(step.now_ms - asked_ms < LIMIT_ASKING_MS);
		event_base_loop(step.head.rpc.events, EVLOOP_NONBLOCK);
	}
	step.cost.ms = step.now_ms - asked_ms;
	assert_int_equal(step.head.rpc.call_count, 0);
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static const json_t *group_at(const char *list, size_t index)
{
	return json_array_get(json_object_get(step.answer, list), index);
}

/* Asserts that it fits on one screen. */
static size_t count_printed_lines(void)
{
	size_t size, lines = 0;
	char *text = NULL;
	FILE *stream = must(open_memstream(&text, &size));

	status_print(stream, step.answer, false);
	fclose(stream);
	for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
		assert_in_range(strcspn(line, "\n"), 0, SCREEN_WIDTH);
	free(text);
	assert_in_range(lines, 1, SCREEN_LINES);
	return lines;
}

static size_t count_characters_but_digits(void)
{
	char *text = must(json_dumps(step.answer, JSON_COMPACT));
	size_t count = 0;

	for (const char *c = text; *c; c++)
		count += *c < '0' || *c > '9';
	free(text);
	return count;
}

static void the_answer_keeps_its_size_and_the_heads_work_is_linear(void **state)
{
	struct cost small = { 0 };
	size_t lines = 0, characters = 0;

	for (uint32_t nodes = 32; nodes <= 16384; nodes *= 8) {
		if (nodes > 32)
			end_step(NULL);
		start_step(nodes);
		ask(WANT_STATES | WANT_STACKS);
		print_message("%5u nodes: %zu lines; the head got %zu messages of %zu bytes, and "
			      "merged %zu\n",
			      nodes, count_printed_lines(), step.cost.messages, step.cost.bytes,
			      step.cost.merged);
		assert_string_equal(text_at(json_object_get(step.answer, "culprits"), "ranks"),
				    "21");
		assert_string_equal(text_at(group_at("states", 1), "waits_for"), "21");
		assert_int_equal(step.cost.ms, 0);
		if (nodes == 32) {
			small = step.cost;
			lines = count_printed_lines();
			characters = count_characters_but_digits();
		}
		assert_in_range(count_printed_lines(), lines,
				lines + 1); /* wider numbers may wrap */
		assert_int_equal(count_characters_but_digits(), characters);
		assert_int_equal(step.cost.merged, small.merged);
		assert_in_range(step.cost.messages, 1, 4 * nodes); /* two rounds, down and up */
		assert_in_range(step.cost.bytes, 1, 2 * small.bytes / 32 * nodes);
	}
}

/* The first of the step, of a part and of a part within that, a leaf, and a whole rack. */
static void silent_nodes_at_every_level_hide_no_others(void **state)
{
	static const dconn_node silent[] = { 0, 1, 512, 513, 1025, 16383 };

	start_step(16384);
	for (size_t i = 0; i < COUNT_OF(silent); i++)
		step.is_silent[silent[i]] = true;
	memset(step.is_silent + 8000, true, 1000);
	ask(WANT_STATES | WANT_STACKS);
	assert_string_equal(text_at(group_at("states", 0), "state"), "silent");
	assert_string_equal(text_at(group_at("states", 0), "nodes"),
			    "n[0-1,512-513,1025,8000-8999,16383]");
	assert_string_equal(text_at(group_at("states", 1), "ranks"), "21");
	assert_int_equal(json_array_size(json_object_get(step.answer, "states")), 3);
	assert_int_equal(json_array_size(json_object_get(step.answer, "stacks")), 2);
	assert_in_range(step.cost.messages, 1, 6 * 16384);
	count_printed_lines();
}

static void stacks_that_all_differ_are_bounded(void **state)
{
	const json_t *last;

	start_step(512);
	step.has_distinct_stacks = true;
	ask(WANT_STATES | WANT_STACKS);
	last = group_at("stacks", STATUS_MOST_GROUPS);
	assert_string_equal(text_at(last, "error"), "too many different stacks");
	assert_int_equal(json_integer_value(json_object_get(last, "rank_count")),
			 512 * RANKS_EACH - STATUS_MOST_GROUPS);
	count_printed_lines();
}

static void hosts_fold_as_slurm_reads_them(void **state)
{
	char names[][8] = {
		"n9", "n10", "n12", "a08", "a09", "a10", "a011", "login", "r1n1", "r2n1"
	};
	char *hosts[COUNT_OF(names)], *text;
	struct rank_run all = { 0, COUNT_OF(names) };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		hosts[i] = names[i];
	text = ranges_host_text(&(struct rank_set){ &all, 1 }, &(struct layout){ .hosts = hosts });
	assert_string_equal(text, "n[9-10,12],a[08-10,011],login,r1n1,r2n1");
	assert_string_equal(ranges_shorten(text, 16).text, "n[9-10,12],...");
	free(text);
}

static struct rank_set set_of_bits(unsigned bits)
{
	struct rank_set set = { 0 };

	for (uint32_t member = 8; member--;)
		if (bits >> member & 1)
			ranges_append_one(&set, member);
	ranges_sort(&set);
	return set;
}

/* Frees the set. */
static void assert_set(struct rank_set set, unsigned bits)
{
	struct rank_set expected = set_of_bits(bits);

	assert_int_equal(set.run_count, expected.run_count);
	for (uint32_t member = 0; member < 8; member++)
		assert_int_equal(rank_set_has(&set, member), bits >> member & 1);
	rank_set_free(&expected);
	rank_set_free(&set);
}

static void sets_behave_as_bit_masks_do(void **state)
{
	for (unsigned pair = 0; pair < 1 << 14; pair++) {
		const unsigned a = pair >> 7, b = pair & 127;
		struct rank_set joined = set_of_bits(a), rest = set_of_bits(a);
		struct rank_set other = set_of_bits(b);

		assert_int_equal(ranges_overlap(&rest, &other), (a & b) != 0);
		ranges_append(&joined, &other);
		ranges_sort(&joined);
		ranges_remove(&rest, &other);
		assert_set(joined, a | b);
		assert_set(rest, a & ~b);
		rank_set_free(&other);
	}
}

static void a_status_that_is_cut_short_or_names_too_much_is_refused(void **state)
{
	struct layout small = layout_in_blocks(2, 1);
	struct status status = { 0 };
	struct writer wire = { 0 };
	struct reader reader;

	status_add_rank(&status, STATUS_RUNNING, "running", 2);
	status_write(&status, &wire);
	status_free(&status);
	for (size_t missing = 0; missing < 8; missing++) {
		reader = reader_of(
			(struct bytes){ must_write(&wire).data, writer_size(&wire) - missing });
		status_read(&status, &reader, &small);
		assert_true(reader.failed);
		assert_int_equal(status.group_count, 0);
		status_free(&status);
	}
	writer_free(&wire);
	layout_free(&small);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_answer_keeps_its_size_and_the_heads_work_is_linear,
					  end_step),
		cmocka_unit_test_teardown(silent_nodes_at_every_level_hide_no_others, end_step),
		cmocka_unit_test_teardown(stacks_that_all_differ_are_bounded, end_step),
		cmocka_unit_test(hosts_fold_as_slurm_reads_them),
		cmocka_unit_test(sets_behave_as_bit_masks_do),
		cmocka_unit_test(a_status_that_is_cut_short_or_names_too_much_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
