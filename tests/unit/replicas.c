#include "replicas.h"

#include "areas.h"

struct replica replicas[MOST_REPLICAS];

size_t entry_size(uint32_t tag)
{
	return tag % 2 ? DCONN_MAX_ENTRY : sizeof(tag) + tag % 100;
}

static void on_leader(void *context, dconn_node leader)
{
	struct replica *replica = context;

	replica->count_when_named = replica->count;
	replica->leader = leader;
}

static void on_commit(void *context, uint64_t index, const void *data, size_t size)
{
	struct replica *replica = context;
	uint32_t tag = 0;

	if (size >= sizeof(tag))
		memcpy(&tag, data, sizeof(tag));
	if (index != replica->count || size != entry_size(tag) || !pattern_matches(data, tag, size))
		replica->damaged = true;
	replica->tags[index % CAPACITY] = tag;
	replica->count++;
}

void replica_create(struct cluster *cluster, dconn_node node)
{
	static const dconn_node all[MOST_REPLICAS] = { 0, 1, 2 };

	replicas[node] = (struct replica){ .leader = DCONN_NO_LEADER };
	assert_ok(dconn_log_create(cluster->dc[node], "log", 3, all, cluster->nodes, CAPACITY,
				   on_leader, on_commit, &replicas[node], &replicas[node].log));
}

struct cluster *replicas_start(void **state, uint32_t nodes)
{
	struct cluster *cluster = cluster_start(state, nodes);

	for (dconn_node node = 0; node < nodes; node++) {
		replica_create(cluster, node);
		assert_ok(dconn_log_start(replicas[node].log, ENDLESS_MS));
	}
	for (dconn_node node = 0; node < nodes; node++)
		await_leader(node, 0);
	return cluster;
}

/* Some backends would notice only by sending. */
void replica_crash(struct cluster *cluster, dconn_node node)
{
	cluster_close(cluster, node);
	for (dconn_node other = 0; other < cluster->nodes; other++)
		if (cluster->dc[other])
			cut_link(cluster, other, node);
}

void await_leader(dconn_node at, dconn_node leader)
{
	assert_eventually(dconn_log_leader(replicas[at].log) == leader &&
			  replicas[at].leader == leader);
}

dconn_status replica_append(dconn_node at, uint32_t tag, struct ending *ending)
{
	uint8_t *entry = pattern_create(tag, entry_size(tag));
	const dconn_status status = dconn_log_append(replicas[at].log, entry, entry_size(tag),
						     ending ? ending_done : NULL, ending);

	free(entry);
	return status;
}

void replica_commit(struct cluster *cluster, dconn_node at, uint32_t first, uint32_t end)
{
	struct ending *last = cluster_ending(cluster);

	for (uint32_t tag = first; tag < end; tag++)
		assert_ok(replica_append(at, tag, tag + 1 == end ? last : NULL));
	assert_ok(ending_status(last));
}

void expect_entries(dconn_node at, uint32_t end)
{
	assert_eventually(replicas[at].count >= end);
	assert_int_equal(replicas[at].count, end);
	assert_false(replicas[at].damaged);
	for (uint32_t tag = 0; tag < end; tag++)
		assert_int_equal(replicas[at].tags[tag], tag);
}

unsigned count_tag(dconn_node at, uint32_t tag)
{
	unsigned count = 0;

	for (uint32_t i = 0; i < replicas[at].count; i++)
		count += replicas[at].tags[i] == tag;
	return count;
}

void expect_agreement(struct cluster *cluster, uint32_t tag)
{
	for (dconn_node node = 0; node < cluster->nodes; node++) {
		uint32_t index = 0;

		assert_eventually(count_tag(node, tag) > 0);
		assert_false(replicas[node].damaged);
		do
			assert_int_equal(replicas[node].tags[index], replicas[0].tags[index]);
		while (replicas[0].tags[index++] != tag);
	}
}
