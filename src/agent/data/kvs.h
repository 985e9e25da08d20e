/*
 * The node's key-value store: what its own ranks have committed, and copies of what other nodes'
 * ranks have. The agent keeps this itself, because libpmix's server never lets go of a copy, and so
 * goes on giving a value that its owner has replaced. Any thread.
 *
 * A rank's entries have a version, which rises with each commit. They travel between
 * agents as a record, and a copy is only ever replaced by a later version.
 */
#ifndef DCONN_AGENT_DATA_KVS_H
#define DCONN_AGENT_DATA_KVS_H

#include "agent/codec/message.h"
#include "agent/core/agent.h"

/* Who a rank's entries are for. What it puts with PMIX_GLOBAL is in both lists. */
enum scope {
	SCOPE_LOCAL,
	SCOPE_REMOTE,
	SCOPE_COUNT,
};

/* A rank's entries at one moment. The caller frees the writer. */
struct snapshot {
	struct writer entries;
	uint32_t version; /* 0 if the store has nothing of the rank */
	bool is_shared;   /* clients of the shared store can read them there */
};

/* Where clients read entries with no message. Its functions are called one at a time. */
struct shared_store {
	bool (*open)(enum encoding encoding); /* false if it is open for that one already */
	bool (*publish)(uint32_t rank, struct bytes entries); /* false if there is no room */
	void (*reclaim)(void); /* before some calls of that, to free what was replaced */
};

void kvs_init(struct agent *agent);
/*
 * A local rank starts another program. If no program is running on the node, the copies of other
 * nodes' data are dropped. The rank's own stays for ranks that lag, until the new program commits
 * or makes a collective call, for which the second function is.
 */
void kvs_on_next_program(const struct agent *agent, uint32_t rank, bool is_node_idle);
void kvs_on_collective(const struct agent *agent, uint32_t rank);
/* Of a local rank. An entry whose key is not in its new list stays. */
void kvs_commit(const struct agent *agent, uint32_t rank, const struct bytes lists[SCOPE_COUNT]);

/* The scope in which this node's ranks see the rank. */
enum scope kvs_scope_of(const struct agent *agent, uint32_t rank);
struct snapshot kvs_read(const struct agent *agent, uint32_t rank, enum scope scope);
/* Of a local rank. 0 unless its present program has committed, or its last one's data stays. */
uint32_t kvs_committed_version(const struct agent *agent, uint32_t rank);
/* The lowest rank of which this node's ranks can see the key; PMIX_RANK_UNDEF if there is none. */
uint32_t kvs_find_key(const struct agent *agent, const char *key);

/* Writes a local rank's record for another node. Nothing if the rank has not committed. */
void kvs_export(const struct agent *agent, uint32_t rank, struct writer *records);
/* The same, but only if it has replaced or dropped an entry of which another node has a copy. */
void kvs_export_if_replaced(const struct agent *agent, uint32_t rank, struct writer *records);
/* Copies records, of which it skips this node's own. `is_everywhere`: all nodes get the same. */
void kvs_import(const struct agent *agent, struct bytes records, bool is_everywhere);

/* The entries in one record. */
struct bytes kvs_entries_of(struct bytes record);

/* Fills the shared store for clients of this encoding, unless it has. It then keeps it current. */
void kvs_share(const struct agent *agent, const struct shared_store *store, enum encoding encoding);

#endif
