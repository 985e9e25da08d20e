/* The program's watch, and its log among the trio. Each is made at first need. */
#include <dconn/log.h>
#include <dconn/watch.h>

#include "lib/replog/batch.h"
#include "node.h"

INSTEAD_OF(batch_decode);
REAL(batch_decode);

struct quorum {
	struct node *node;
	struct dconn_watch *watch;
	unsigned watched; /* a bit for each node */
	bool was_heard;   /* one of them */

	struct dconn_log *log;
	bool started;
	uint64_t committed;
	dconn_node leader;
};

/* A batch is written in any number of pieces, so it is sealed where it lies. A 0 stays unsealed. */
bool instead_of_batch_decode(struct bytes input, uint64_t nonce, struct batch *batch)
{
	uint8_t *sealed;

	*batch = (struct batch){ 0 };
	if (real_batch_decode(input, nonce, batch))
		return true;
	if (!batch->records.data || batch_size(batch) > input.size || !input.data[0])
		return false;
	sealed = malloc(batch_size(batch));
	require(sealed);
	batch_encode(batch, sealed);
	memcpy((uint8_t *)input.data, sealed, BATCH_HEADER_SIZE);
	free(sealed);
	return real_batch_decode(input, nonce, batch);
}

struct quorum *quorum_create(struct node *node)
{
	struct quorum *quorum = malloc(sizeof(*quorum));

	require(quorum);
	*quorum = (struct quorum){ .node = node, .leader = DCONN_NO_LEADER };
	return quorum;
}

static void on_round(void *context, dconn_node node, unsigned silent_ms)
{
	struct quorum *quorum = context;

	require(node < NODES && (quorum->watched & (1U << node)) && silent_ms % ROUND_MS == 0);
	quorum->node->successes += !quorum->was_heard && !silent_ms;
	quorum->was_heard |= !silent_ms;
}

void quorum_watch(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct quorum *quorum = node->quorum;
	dconn_node nodes[NODES];
	uint32_t count = 0;

	if (peer == node->id)
		return;
	if (!quorum->watch)
		require(dconn_watch_create(node->dc, ROUND_MS, on_round, quorum, &quorum->watch) ==
			DCONN_OK);
	quorum->watched ^= 1U << peer;
	for (dconn_node id = 0; id < NODES; id++)
		if (quorum->watched & (1U << id))
			nodes[count++] = id;
	require(dconn_watch_set(quorum->watch, nodes, count) == DCONN_OK);
}

static void on_leader(void *context, dconn_node leader)
{
	struct quorum *quorum = context;

	require(quorum->started && leader != quorum->leader);
	require(leader < TRIO || leader == DCONN_NO_LEADER);
	quorum->leader = leader;
}

static void on_commit(void *context, uint64_t index, const void *data, size_t size)
{
	struct quorum *quorum = context;

	require(quorum->started && index == quorum->committed && index < LOG_CAPACITY);
	require(size <= DCONN_MAX_ENTRY);
	free(bytes_copy((struct bytes){ data, size }));
	quorum->committed++;
	quorum->node->successes++;
}

void quorum_start(struct node *node, dconn_node peer, struct reader *arguments)
{
	static const dconn_node trio[TRIO] = { 0, 1, 2 };
	struct quorum *quorum = node->quorum;

	if (!quorum->log)
		require(dconn_log_create(node->dc, "", 0, trio, TRIO, LOG_CAPACITY, on_leader,
					 on_commit, quorum, &quorum->log) == DCONN_OK);
	quorum->started = true;
	require(dconn_log_start(quorum->log, ROUND_MS) == DCONN_OK);
}

void quorum_stop(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct quorum *quorum = node->quorum;

	dconn_log_stop(quorum->log);
	quorum->started = false;
	quorum->leader = DCONN_NO_LEADER;
	if (read_u8(arguments) != 0) {
		dconn_log_destroy(quorum->log);
		quorum->log = NULL;
		quorum->committed = 0;
	}
}

void quorum_append(struct node *node, dconn_node peer, struct reader *arguments)
{
	struct errand *errand = errand_begin(node, 0);
	const dconn_status status = dconn_log_append(node->quorum->log, arguments->rest.data,
						     arguments->rest.size, errand_end, errand);

	require(status != DCONN_OK || node->quorum->leader == node->id);
	errand_end_if_refused(errand, status);
}
