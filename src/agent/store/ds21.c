/*
 * A block is some entries, and a link to another block. A get follows the chain to its key:
 *
 *   what the rank has put -> its attributes -> its node's -> on this node, the job's
 *
 * An entry is its size, the sum of its key's characters, the key, and the packed value.
 */
#include "agent/store/ds21.h"

#include <errno.h>
#include <pmix.h>

#include "agent/codec/entries.h"
#include "agent/local/process.h"
#include "agent/local/topology.h"
#include "agent/store/attributes.h"
#include "agent/store/ds21_files.h"

#define LINK_FLAG (SIZE_MAX - SIZE_MAX / 2)
/* More than the attributes of a rank and of a node take. */
#define BYTES_PER_RANK 256
#define BYTES_PER_NODE 512
#define BYTES_PER_WRITE (64 << 10)

struct rank {
	struct chain attributes;
	size_t data_offset, data_size; /* of the block of what it has put, if there is one */
};

/* By encoding, and then by rank. NULL until a client of that encoding has come. */
static struct rank *ranks[ENCODING_COUNT];

/* Starts with only its encoding. */
struct block {
	enum encoding encoding;
	struct writer bytes;
	size_t size, count;
};

uint64_t ds21_estimate_size(void)
{
	const struct layout *layout = &this_agent.job.layout;

	return (uint64_t)layout->rank_count * BYTES_PER_RANK +
	       (uint64_t)layout->node_count * BYTES_PER_NODE + DS21_MAX_BLOCK;
}

static void add_raw(struct block *block, size_t flags, const char *key, struct bytes value)
{
	const size_t key_size = strlen(key) + 1, size = 2 * sizeof(size_t) + key_size + value.size;
	size_t header[] = { size | flags, 0 };

	for (const char *at = key; *at; at++)
		header[1] += (size_t)*at; // NOLINT(bugprone-signed-char-misuse): as clients do
	write_raw(&block->bytes, header, sizeof(header));
	write_raw(&block->bytes, key, key_size);
	write_raw(&block->bytes, value.data, value.size);
	block->size += size;
	block->count += !flags;
}

static void add_link(struct block *block, struct chain next)
{
	add_raw(block, LINK_FLAG, "", (struct bytes){ (uint8_t *)&next.offset, sizeof(size_t) });
}

static void add_entries(struct block *block, struct bytes entries)
{
	struct reader reader = reader_of(entries);
	struct entry entry;

	while (entries_next(&reader, &entry)) {
		struct writer value = { 0 };

		if (entry_pack_value(&value, block->encoding, entry))
			add_raw(block, 0, entry.key, must_write(&value));
		writer_free(&value);
	}
}

static noreturn void give_up(void)
{
	agent_cannot("Is TmpFS full there?", "describe the job to its ranks in %s (%s)",
		     this_agent.job.scratch_dir, strerror(errno));
}

/* Empties the block. */
static size_t append(struct block *block)
{
	const size_t offset = ds21_files_append(must_write(&block->bytes));

	if (!offset)
		give_up();
	writer_free(&block->bytes);
	*block = (struct block){ .encoding = block->encoding };
	return offset;
}

/* Takes the list. What does not fit, such as the names of a million nodes, clients ask for. */
static struct chain chain_of(struct info_list list, enum encoding encoding, struct chain next)
{
	pmix_data_array_t array = info_list_finish(list);
	const pmix_info_t *info = array.array;
	struct block block = { .encoding = encoding };

	for (size_t i = 0; i < array.size; i++) {
		struct writer value = { 0 };

		message_write_as(&value, encoding, &info[i].value, 1, PMIX_VALUE);
		if (block.size + must_write(&value).size + 2 * sizeof(*info) < DS21_MAX_BLOCK)
			add_raw(&block, 0, info[i].key, must_write(&value));
		writer_free(&value);
	}
	info_array_free(&array);
	add_link(&block, next);
	next.count += block.count;
	next.offset = append(&block);
	return next;
}

/*
 * A client that maps these files can map the topology's too. A get here cannot name an application,
 * so if there are several, they are left to what a client is sent as it starts.
 */
static struct chain describe_job(enum encoding encoding)
{
	struct info_list list = info_list_start();

	attributes_add_session(list);
	attributes_add_job(list);
	attributes_add_node(list, this_agent.job.auth.node);
	if (this_agent.job.layout.app_count == 1)
		attributes_add_own_app(list);
	attributes_add_hosts(list, &this_agent.job.layout);
	topology_add_file(list);
	topology_add_xml(list);
	return chain_of(list, encoding, (struct chain){ 0 });
}

static struct chain describe_node(enum encoding encoding, dconn_node node, struct chain job)
{
	struct info_list list = info_list_start();

	info_add_text(list, PMIX_HOSTNAME, this_agent.job.layout.hosts[node]);
	info_add_u32(list, PMIX_NODEID, node);
	info_add_u32(list, PMIX_APPNUM, 0); /* a rank of another has its own, which comes first */
	return chain_of(list, encoding,
			node == this_agent.job.auth.node ? job : (struct chain){ 0 });
}

static void describe_local_ranks(enum encoding encoding, struct rank_list local, struct chain node)
{
	for (uint32_t i = 0; i < local.count; i++) {
		const uint32_t rank = local.ranks[i];
		struct info_list list = info_list_start();

		attributes_add_place(list, &this_agent.job.layout, rank);
		attributes_add_numbers(list, &this_agent.job.layout, rank);
		attributes_add_local(list, rank);
		ranks[encoding][rank].attributes = chain_of(list, encoding, node);
	}
}

/* Under the second key too, unless that is NULL. */
static void add_value(struct block *block, const char *key, const char *other_key,
		      pmix_value_t value)
{
	struct writer packed = { 0 };

	message_write_as(&packed, block->encoding, &value, 1, PMIX_VALUE);
	add_raw(block, 0, key, must_write(&packed));
	if (other_key)
		add_raw(block, 0, other_key, must_write(&packed));
	writer_free(&packed);
}

/*
 * What a local rank gets, less its binding and what the node's block has. A list of attributes
 * would take ten times as long, and there may be a million ranks.
 */
static void add_remote_rank(struct block *block, uint32_t rank, uint16_t local_rank)
{
	const uint32_t app_rank = layout_app_rank(&this_agent.job.layout, rank);
	const uint32_t app = this_agent.job.layout.app_of[rank];

	add_value(block, PMIX_LOCAL_RANK, PMIX_NODE_RANK,
		  (pmix_value_t){ PMIX_UINT16, .data.uint16 = local_rank });
	add_value(block, PMIX_GLOBAL_RANK, app_rank == rank ? PMIX_APP_RANK : NULL,
		  (pmix_value_t){ PMIX_PROC_RANK, .data.rank = rank });
	if (app_rank != rank)
		add_value(block, PMIX_APP_RANK, NULL,
			  (pmix_value_t){ PMIX_PROC_RANK, .data.rank = app_rank });
	if (app)
		add_value(block, PMIX_APPNUM, NULL,
			  (pmix_value_t){ PMIX_UINT32, .data.uint32 = app });
}

/* Many blocks go into one write. */
static void describe_remote_ranks(enum encoding encoding, struct rank_list list, struct chain node)
{
	struct block blocks = { .encoding = encoding };

	for (uint32_t first = 0, i = 0; i < list.count;) {
		const uint32_t rank = list.ranks[i];
		struct chain *chain = &ranks[encoding][rank].attributes;

		chain->offset = blocks.size;
		blocks.count = node.count;
		add_remote_rank(&blocks, rank, (uint16_t)i);
		add_link(&blocks, node);
		chain->count = blocks.count;
		if (++i < list.count && blocks.size < BYTES_PER_WRITE)
			continue;
		for (const size_t start = append(&blocks); first < i; first++)
			ranks[encoding][list.ranks[first]].attributes.offset += start;
	}
}

static bool ds21_open(enum encoding encoding)
{
	const struct layout *layout = &this_agent.job.layout;
	struct chain job;

	if (ranks[encoding])
		return false;
	if (!ds21_files_open_index(encoding))
		give_up();
	ranks[encoding] = must(calloc(layout->rank_count, sizeof(struct rank)));
	job = describe_job(encoding);
	ds21_files_point(encoding, PMIX_RANK_WILDCARD, job);
	for (dconn_node node = 0; node < layout->node_count; node++)
		(node == this_agent.job.auth.node ? describe_local_ranks : describe_remote_ranks)(
			encoding, layout_ranks_on(layout, node),
			describe_node(encoding, node, job));
	for (uint32_t rank = 0; rank < layout->rank_count; rank++)
		ds21_files_point(encoding, rank, ranks[encoding][rank].attributes);
	return true;
}

static bool publish(enum encoding encoding, uint32_t number, struct bytes entries)
{
	struct rank *rank = &ranks[encoding][number];
	struct block block = { .encoding = encoding };
	struct chain chain = rank->attributes;
	size_t offset = 0;

	add_entries(&block, entries);
	add_link(&block, rank->attributes);
	if (block.count && block.size <= DS21_MAX_BLOCK)
		offset = ds21_files_store(must_write(&block.bytes));
	if (offset)
		chain = (struct chain){ offset, block.count + rank->attributes.count };
	ds21_files_point(encoding, number, chain);
	if (rank->data_offset)
		ds21_files_retire(rank->data_offset, rank->data_size);
	rank->data_offset = offset;
	rank->data_size = block.size;
	writer_free(&block.bytes);
	return offset || !block.count;
}

static bool ds21_publish(uint32_t rank, struct bytes entries)
{
	bool is_whole = true;

	for (enum encoding encoding = 0; encoding < ENCODING_COUNT; encoding++)
		if (ranks[encoding])
			is_whole &= publish(encoding, rank, entries);
	return is_whole;
}

static void ds21_reclaim(void)
{
	ds21_files_reclaim();
}

const struct shared_store ds21_store = { ds21_open, ds21_publish, ds21_reclaim };
