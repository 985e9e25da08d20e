/* The program that uses an instance: makes a script's calls, and checks what they were promised. */
#include "lib/coll/barrier.h"
#include "node.h"

#define GROUPS 2
#define REGION_SIZE 64
#define TIMEOUT_MS 5000

enum {
	ORDINARY,
	PERMANENT,
	REGIONS,
};

struct program {
	struct node *node;
	struct dconn_group *groups[GROUPS];

	uint8_t *memory[REGIONS];
	struct dconn_region *ordinary; /* NULL once it is deregistered */
	struct place places[REGIONS];
	unsigned writers;          /* a bit for each node that may write the ordinary region */
	uint8_t kept[REGION_SIZE]; /* what that held after the last step */

	struct dconn_barrier *barrier; /* of two nodes, so it has one counter */
	uint64_t count;                /* that counter's, after the last step */
};

static const dconn_node everyone[NODES] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };

static void call_send(struct node *node, dconn_node peer, struct reader *arguments)
{
	dconn_send(node->dc, peer, arguments->rest.data, arguments->rest.size);
}

static void call_connect(struct node *node, dconn_node peer, struct reader *arguments)
{
	dconn_connect(node->dc, peer);
}

static void call_disconnect(struct node *node, dconn_node peer, struct reader *arguments)
{
	dconn_disconnect(node->dc, peer);
}

static void call_gone(struct node *node, dconn_node peer, struct reader *arguments)
{
	dconn_peer_gone(node->dc, peer);
}

static void call_flush(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct errand *errand = errand_begin(node, 0);

	errand_end_if_refused(errand, dconn_flush(node->dc, 900, errand_end, errand));
}

/* Groups. One is made at first need, so messages may come before it. */

static struct dconn_group *need_group(struct program *program, struct reader *arguments,
				      uint32_t *members)
{
	const unsigned index = read_u8(arguments) % GROUPS;

	*members = index ? NODES : TRIO;
	if (!program->groups[index])
		require(dconn_group_create(program->node->dc, "", 0, everyone, *members,
					   &program->groups[index]) == DCONN_OK);
	return program->groups[index];
}

static void call_barrier(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	struct errand *errand = errand_begin(node, 0);
	struct dconn_group *group = need_group(program, arguments, &errand->members);

	errand_end_if_refused(errand, dconn_group_barrier(group, TIMEOUT_MS, errand_end, errand));
}

/* Each member has a part, and the parts are the whole, end to end. */
static void require_tiled(const struct dconn_gathered *result, uint32_t members)
{
	struct bytes all;
	size_t at = 0, size;

	all.data = dconn_gathered_all(result, &all.size);
	free(bytes_copy(all));
	for (uint32_t i = 0; i < members; i++, at += size)
		require(dconn_gathered_part(result, i, &size) == all.data + at);
	require(at == all.size && !dconn_gathered_part(result, members, &size));
}

static void on_gathered(void *context, dconn_status status, struct dconn_gathered *result)
{
	const struct errand *errand = context;

	require((status == DCONN_OK) == (result != NULL));
	if (result)
		require_tiled(result, errand->members);
	dconn_gathered_free(result);
	errand_end(context, status);
}

static void call_allgather(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	struct errand *errand = errand_begin(node, 0);
	struct dconn_group *group = need_group(program, arguments, &errand->members);

	errand_end_if_refused(errand, dconn_group_allgather(group, arguments->rest.data,
							    arguments->rest.size, TIMEOUT_MS,
							    on_gathered, errand));
}

static void call_regroup(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	struct dconn_group **group = &program->groups[read_u8(arguments) % GROUPS];

	dconn_group_destroy(*group);
	*group = NULL;
}

/* Remote memory. */

static void call_read(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	const struct place *place = &program->places[read_u8(arguments) % REGIONS];
	const struct dconn_handle handle = handle_encode(peer, &place->region);
	const uint8_t offset = read_u8(arguments), size = read_u8(arguments);
	struct errand *errand = errand_begin(node, size);

	errand_end_if_refused(errand, dconn_read(node->dc, &handle, offset, errand->data, size,
						 errand_end, errand));
}

static void call_write(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	const struct place *place = &program->places[read_u8(arguments) % REGIONS];
	const struct dconn_handle handle = handle_encode(peer, &place->region);
	const uint8_t offset = read_u8(arguments);
	struct errand *errand = errand_begin(node, 0);

	errand_end_if_refused(errand, dconn_write(node->dc, &handle, offset, arguments->rest.data,
						  arguments->rest.size, errand_end, errand));
	memcpy(program->kept, program->memory[ORDINARY], REGION_SIZE); /* the owner may write */
}

static void call_grant(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;

	if (dconn_region_grant(program->ordinary, peer) == DCONN_OK)
		program->writers |= 1U << peer;
}

static void call_revoke(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;

	dconn_region_revoke(program->ordinary, peer);
	program->writers &= ~(1U << peer);
}

static void call_deregister(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;

	require(dconn_region_deregister(program->ordinary) == DCONN_OK);
	program->ordinary = NULL;
	program->writers = 0;
}

/* Barriers on remote memory. */

static struct place place_of(struct dconn_barrier_handle handle)
{
	struct dconn_handle region;
	struct place place;

	memcpy(&region, handle.bytes, sizeof(region));
	require(handle_decode(&region, NODES, &place));
	return place;
}

static struct dconn_barrier_handle handle_for(struct dconn_barrier_handle own, dconn_node member)
{
	const struct place place = place_of(own);
	const struct dconn_handle region = handle_encode(member, &place.region);

	memcpy(own.bytes, &region, sizeof(region));
	return own;
}

/* A signal by itself, since the wait that sends one would block. */
static void call_raise(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	struct memory *memory = node->dc->memory;
	struct place place = place_of(dconn_barrier_handle(program->barrier));

	if (peer == node->id)
		return;
	place.owner = peer;
	pthread_mutex_lock(&memory->lock);
	counter_raise(memory, &place, read_u32(arguments));
	pthread_mutex_unlock(&memory->lock);
}

/* Only once the other has signalled. A counter holds an epoch, and then a byte of status. */
static void call_wait(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct program *program = node->program;
	struct dconn_barrier *barrier = program->barrier;
	const struct dconn_barrier_handle handles[] = {
		handle_for(barrier->handle, barrier->members[0]),
		handle_for(barrier->handle, barrier->members[1]),
	};

	if (counter_read(barrier->counters) >> 8 <= barrier->epoch)
		return;
	require(barrier->linked || dconn_barrier_link(barrier, handles, 2) == DCONN_OK);
	errand_end(errand_begin(node, 0), dconn_barrier_wait_unchecked(barrier, 0));
}

static void call_link(struct node *node, dconn_node algorithm, struct reader *flips)
{
	struct dconn_barrier_handle handles[TRIO];
	const bool is_flawless = !flips->rest.size;
	struct dconn_barrier *barrier;
	dconn_status status;

	if (dconn_barrier_prepare(node->dc, algorithm, everyone, TRIO, &barrier))
		return;
	for (dconn_node member = 0; member < TRIO; member++) {
		handles[member] = handle_for(dconn_barrier_handle(barrier), member);
		for (size_t i = 0; i < sizeof(handles->bytes) && flips->rest.size; i++)
			handles[member].bytes[i] ^= read_u8(flips);
	}
	status = dconn_barrier_link(barrier, handles, TRIO);
	require(status == DCONN_OK || (status == DCONN_EMISMATCH && !is_flawless));
	dconn_barrier_destroy(barrier);
}

void program_call(struct node *node, dconn_node peer, struct reader *body)
{
	static happening_fn *const calls[MOST_CALLS] = {
		[CALL_SEND] = call_send,
		[CALL_CONNECT] = call_connect,
		[CALL_DISCONNECT] = call_disconnect,
		[CALL_GONE] = call_gone,
		[CALL_FLUSH] = call_flush,
		[CALL_BARRIER] = call_barrier,
		[CALL_ALLGATHER] = call_allgather,
		[CALL_REGROUP] = call_regroup,
		[CALL_READ] = call_read,
		[CALL_WRITE] = call_write,
		[CALL_GRANT] = call_grant,
		[CALL_REVOKE] = call_revoke,
		[CALL_DEREGISTER] = call_deregister,
		[CALL_RAISE] = call_raise,
		[CALL_LINK] = call_link,
		[CALL_WAIT] = call_wait,
		[CALL_WATCH] = quorum_watch,
		[CALL_LOG_START] = quorum_start,
		[CALL_LOG_STOP] = quorum_stop,
		[CALL_LOG_APPEND] = quorum_append,
	};
	happening_fn *call = calls[read_u8(body) % MOST_CALLS];

	if (call)
		call(node, peer, body);
}

static struct dconn_region *add_region(struct program *program, unsigned index, unsigned flags)
{
	struct dconn_region *region;
	struct dconn_handle handle;

	program->memory[index] = calloc(REGION_SIZE, 1);
	require(dconn_region_register(program->node->dc, program->memory[index], REGION_SIZE, flags,
				      &region) == DCONN_OK);
	handle = dconn_region_handle(region);
	require(handle_decode(&handle, NODES, &program->places[index]));
	return region;
}

struct program *program_start(struct node *node)
{
	struct program *program = calloc(1, sizeof(*program));
	const dconn_node pair[] = { 0, node->id ? node->id : 1 };

	require(program);
	program->node = node;
	program->ordinary = add_region(program, ORDINARY, 0);
	add_region(program, PERMANENT, DCONN_REGION_PERMANENT);
	require(dconn_barrier_prepare(node->dc, DCONN_BARRIER_LINEAR, pair, 2, &program->barrier) ==
		DCONN_OK);
	return program;
}

void program_check(struct program *program)
{
	const uint64_t count = counter_read(program->barrier->counters);

	require(program->writers ||
		memcmp(program->kept, program->memory[ORDINARY], REGION_SIZE) == 0);
	memcpy(program->kept, program->memory[ORDINARY], REGION_SIZE);
	require(count >= program->count);
	program->node->successes += count > program->count;
	program->count = count;
}

void program_end(struct program *program)
{
	for (unsigned i = 0; i < REGIONS; i++)
		free(program->memory[i]);
	free(program);
}
