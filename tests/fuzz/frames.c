/*
 * The fuzzer of what a connected peer can send. The star starts with links to the rest
 * of the trio.
 */
#include <dconn/log.h>

#include "parts.h"
#include "rig/rig.h"

static struct writer prologues[RIG_FLAGS];
static struct {
	uint8_t flags;
	dconn_node star, other;
} current;

static void connect_trio(uint8_t flags, bool as_messages)
{
	current.flags = flags;
	current.star = flags & STAR_IS_ONE;
	current.other = 1 - current.star;
	scene_begin(flags, as_messages);
	ACT(1, 0, CALL_CONNECT);
	ACT(2, 0, CALL_CONNECT);
	ACT(2, 1, CALL_CONNECT);
}

static void prepare(void)
{
	for (unsigned flags = 0; flags < RIG_FLAGS; flags++) {
		connect_trio((uint8_t)flags, false);
		prologues[flags] = scene_cut();
		scene_close();
	}
}

static void run(struct bytes input)
{
	struct reader reader = reader_of(input);
	const uint8_t flags = read_u8(&reader) % RIG_FLAGS;

	rig_play(flags, writer_bytes(&prologues[flags]), reader.rest);
}

static void begin(uint8_t flags, bool as_messages)
{
	struct writer prologue;

	connect_trio(flags, as_messages);
	prologue = scene_cut();
	writer_free(&prologue);
}

static void end(unsigned successes)
{
	scene_sow(writer_bytes(&prologues[current.flags]), successes);
}

static void sow_stream(uint8_t flags)
{
	begin(flags, false);
	ACT(current.other, current.star, CALL_SEND, 'h', 'i');
	ACT(current.other, current.star, CALL_SEND);
	ACT(current.other, 0, CALL_FLUSH);
	ACT(current.star, current.other, CALL_SEND, 'h', 'o');
	ACT(current.star, 0, CALL_FLUSH);
	end(3);
}

static void sow_collectives(uint8_t flags, uint8_t group)
{
	const dconn_node members = group ? NODES : TRIO;

	begin(flags, true);
	for (dconn_node node = members; node-- > 0;)
		ACT(node, 0, CALL_BARRIER, group);
	for (dconn_node node = 0; node < members; node++)
		ACT(node, 0, CALL_ALLGATHER, group, 'n', (uint8_t)node);
	end(2);
}

static void sow_poison(uint8_t flags)
{
	begin(flags, true);
	ACT(current.star, 0, CALL_BARRIER, 0);
	ACT(current.other, 0, CALL_BARRIER, 0);
	for (dconn_node node = TRIO; node-- > 0;) {
		ACT(node, 0, CALL_BARRIER, 0);
		ACT(node, 0, CALL_ALLGATHER, 0);
	}
	for (dconn_node node = 0; node < TRIO; node++)
		ACT(node, 0, CALL_REGROUP, 0);
	for (dconn_node node = 0; node < TRIO; node++)
		ACT(node, 0, CALL_BARRIER, 0);
	end(2);
}

/* Each access is made twice, since the first brings the key for the second. */
static void use_memory(dconn_node user, dconn_node owner)
{
	ACT(user, owner, CALL_WRITE, 0, 0, 'n', 'o');
	ACT(owner, user, CALL_GRANT);
	for (uint8_t i = 0; i < 4; i++) {
		ACT(user, owner, CALL_WRITE, i / 2, 8, 1, 2, 3, 4, 5, 6, 7, i);
		ACT(user, owner, CALL_READ, i / 2, 4, 8);
	}
	ACT(user, owner, CALL_READ, 0, 60, 8);
	ACT(user, owner, CALL_WRITE, 0, 0, 'y');
	ACT(owner, user, CALL_REVOKE);
	ACT(owner, user, CALL_DEREGISTER);
	ACT(user, owner, CALL_READ, 0, 0, 8);
	for (uint8_t epoch = 1; epoch <= 2; epoch++) {
		ACT(user, owner, CALL_RAISE, 0, 0, epoch, DCONN_OK);
		ACT(owner, 0, CALL_WAIT);
	}
	ACT(user, owner, CALL_RAISE, 0, 0, 3, UINT8_MAX); /* which is no status */
	ACT(owner, 0, CALL_WAIT);
	ACT(user, 0, CALL_LINK);
	ACT(user, 0, CALL_FLUSH);
}

static void sow_memory(uint8_t flags)
{
	begin(flags, true);
	use_memory(current.star, current.other);
	end(14);
	begin(flags, true);
	use_memory(current.other, current.star);
	end(5);
}

static void sow_watches(uint8_t flags)
{
	begin(flags, true);
	ACT(current.star, current.other, CALL_WATCH);
	ACT(current.other, current.star, CALL_WATCH);
	scene_wait(3, ROUND_MS);
	end(1);
}

static void start_log(dconn_node node)
{
	ACT(node, 0, CALL_LOG_START);
	scene_wait(1, ROUND_MS);
}

/* Node 0 leads, stops, and has fallen behind when it takes the lead again. */
static void sow_log(uint8_t flags)
{
	const unsigned commits = 3, own_appends = flags & STAR_IS_ONE ? 1 : 2;

	begin(flags, true);
	for (dconn_node node = 0; node < TRIO; node++)
		start_log(node);
	ACT(0, 0, CALL_LOG_APPEND, 'a');
	ACT(0, 0, CALL_LOG_STOP, false);
	ACT(1, 0, CALL_LOG_APPEND, 'b', 'b');
	start_log(0);
	ACT(0, 0, CALL_LOG_APPEND);
	end(commits + own_appends);
}

/* At both limits, which are then one mutation away. */
static void sow_full_log(uint8_t flags)
{
	static const uint8_t append_largest[1 + DCONN_MAX_ENTRY] = { CALL_LOG_APPEND };

	begin(flags, true);
	for (dconn_node node = 0; node < TRIO; node++)
		start_log(node);
	scene_step(0, CALL, 0, (struct bytes){ append_largest, sizeof(append_largest) });
	for (unsigned i = 0; i < LOG_CAPACITY; i++)
		ACT(0, 0, CALL_LOG_APPEND, 'a');
	end(flags & STAR_IS_ONE ? LOG_CAPACITY : 2 * LOG_CAPACITY);
}

static void make_seeds(void)
{
	sow_stream(0);
	sow_stream(STAR_IS_ONE | ONE_SIDED_FIRST | FALLBACK);
	for (uint8_t star = 0; star <= 1; star++) {
		sow_collectives(star, 0);
		sow_collectives(star, 1);
		sow_poison(star);
		sow_log(star);
		sow_log(star | NATIVE_MEMORY);
		sow_full_log(star);
	}
	sow_memory(0);
	sow_memory(NATIVE_MEMORY);
	sow_watches(0);
	sow_watches(NATIVE_MEMORY);
}

const char fuzzer_name[] = "frames";
const struct part *const fuzzer_parts[MOST_PARTS] = {
	[0] = &(const struct part){ run, make_seeds, prepare },
	[1] = &frames_tcp,
#ifdef WITH_VERBS
	[2] = &frames_verbs,
#endif
#ifdef WITH_OFI
	[3] = &frames_ofi,
#endif
};
