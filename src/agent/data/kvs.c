#include "agent/data/kvs.h"

#include "agent/codec/entries.h"

struct record {
	struct bytes lists[SCOPE_COUNT]; /* from malloc(). A copy has only the remote one */
	uint32_t version;
	bool is_shared;

	/* Of a local rank. */
	bool is_committed;
	bool is_of_earlier_program;
	bool is_exported;
	bool is_replaced; /* some node may have a copy with an entry that no longer holds */
};

struct kvs {
	pthread_mutex_t lock;   /* also over the shared store */
	struct record *records; /* by rank. Pages that are never written cost nothing */
	bool has_copies;
	const struct shared_store *shared; /* NULL until a client needs it */
};

void kvs_init(struct agent *agent)
{
	agent->kvs =
		NEW(struct kvs, PTHREAD_MUTEX_INITIALIZER,
		    .records = must(calloc(agent->job.layout.rank_count, sizeof(struct record))));
}

enum scope kvs_scope_of(const struct agent *agent, uint32_t rank)
{
	return agent->job.layout.node_of[rank] == agent->job.auth.node ? SCOPE_LOCAL : SCOPE_REMOTE;
}

static void set_list(struct bytes *list, struct bytes entries)
{
	free((uint8_t *)list->data);
	*list = (struct bytes){ 0 };
	if (entries.size)
		*list = (struct bytes){ must_copy(entries.data, entries.size), entries.size };
}

/* Locked. */
static void reclaim(const struct kvs *kvs)
{
	if (kvs->shared)
		kvs->shared->reclaim();
}

/* Locked. */
static void share(const struct agent *agent, uint32_t rank)
{
	struct record *record = &agent->kvs->records[rank];

	record->is_shared =
		agent->kvs->shared &&
		agent->kvs->shared->publish(rank, record->lists[kvs_scope_of(agent, rank)]);
}

/* Locked. */
static void drop_copies(const struct agent *agent)
{
	reclaim(agent->kvs);
	for (uint32_t rank = 0; agent->kvs->has_copies && rank < agent->job.layout.rank_count;
	     rank++) {
		if (agent->kvs->records[rank].version &&
		    kvs_scope_of(agent, rank) == SCOPE_REMOTE) {
			set_list(&agent->kvs->records[rank].lists[SCOPE_REMOTE],
				 (struct bytes){ 0 });
			agent->kvs->records[rank].version = 0;
			share(agent, rank);
		}
	}
	agent->kvs->has_copies = false;
}

void kvs_on_next_program(const struct agent *agent, uint32_t rank, bool is_node_idle)
{
	pthread_mutex_lock(&agent->kvs->lock);
	agent->kvs->records[rank].is_of_earlier_program = true;
	if (is_node_idle)
		drop_copies(agent);
	pthread_mutex_unlock(&agent->kvs->lock);
}

/* A client commits all that it has ever put, so only another process's entries are ever kept. */
static void merge(struct writer *merged, struct bytes committed, struct bytes old)
{
	struct reader reader = reader_of(old);
	struct entry entry;

	write_raw(merged, committed.data, committed.size);
	if (entries_include(committed, old))
		return;
	while (entries_next(&reader, &entry))
		if (!entries_have(committed, entry.key))
			entries_add_entry(merged, entry);
}

/* Locked. */
static void replace(const struct agent *agent, uint32_t rank, const struct bytes lists[SCOPE_COUNT])
{
	struct record *record = &agent->kvs->records[rank];

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		struct bytes *list = &record->lists[scope];
		struct writer merged = { 0 };

		merge(&merged, lists[scope],
		      record->is_of_earlier_program ? (struct bytes){ 0 } : *list);
		if (scope == SCOPE_REMOTE && record->is_exported)
			record->is_replaced |= !entries_include(must_write(&merged), *list);
		set_list(list, must_write(&merged));
		writer_free(&merged);
	}
	record->is_of_earlier_program = false;
	record->version++;
	reclaim(agent->kvs);
	share(agent, rank);
}

void kvs_commit(const struct agent *agent, uint32_t rank, const struct bytes lists[SCOPE_COUNT])
{
	pthread_mutex_lock(&agent->kvs->lock);
	replace(agent, rank, lists);
	agent->kvs->records[rank].is_committed = true;
	pthread_mutex_unlock(&agent->kvs->lock);
}

void kvs_on_collective(const struct agent *agent, uint32_t rank)
{
	static const struct bytes none[SCOPE_COUNT];
	struct record *record = &agent->kvs->records[rank];

	pthread_mutex_lock(&agent->kvs->lock);
	if (record->is_of_earlier_program && record->is_committed) {
		replace(agent, rank, none);
		record->is_committed = false;
	}
	pthread_mutex_unlock(&agent->kvs->lock);
}

struct snapshot kvs_read(const struct agent *agent, uint32_t rank, enum scope scope)
{
	const struct record *record = &agent->kvs->records[rank];
	struct snapshot snapshot;

	pthread_mutex_lock(&agent->kvs->lock);
	snapshot = (struct snapshot){ .version = record->version,
				      .is_shared = record->is_shared &&
						   scope == kvs_scope_of(agent, rank) };
	write_raw(&snapshot.entries, record->lists[scope].data, record->lists[scope].size);
	pthread_mutex_unlock(&agent->kvs->lock);
	return snapshot;
}

uint32_t kvs_committed_version(const struct agent *agent, uint32_t rank)
{
	uint32_t version;

	pthread_mutex_lock(&agent->kvs->lock);
	version = agent->kvs->records[rank].is_committed ? agent->kvs->records[rank].version : 0;
	pthread_mutex_unlock(&agent->kvs->lock);
	return version;
}

uint32_t kvs_find_key(const struct agent *agent, const char *key)
{
	const uint32_t count = agent->job.layout.rank_count;
	uint32_t rank = 0;

	pthread_mutex_lock(&agent->kvs->lock);
	while (rank < count &&
	       !entries_have(agent->kvs->records[rank].lists[kvs_scope_of(agent, rank)], key))
		rank++;
	pthread_mutex_unlock(&agent->kvs->lock);
	return rank < count ? rank : PMIX_RANK_UNDEF;
}

/* Locked. */
static void write_record(const struct agent *agent, uint32_t rank, struct writer *records)
{
	struct record *record = &agent->kvs->records[rank];

	write_u32(records, rank);
	write_u32(records, record->version);
	write_bytes(records, record->lists[SCOPE_REMOTE]);
	record->is_exported = true;
}

void kvs_export(const struct agent *agent, uint32_t rank, struct writer *records)
{
	pthread_mutex_lock(&agent->kvs->lock);
	if (agent->kvs->records[rank].version)
		write_record(agent, rank, records);
	pthread_mutex_unlock(&agent->kvs->lock);
}

void kvs_export_if_replaced(const struct agent *agent, uint32_t rank, struct writer *records)
{
	pthread_mutex_lock(&agent->kvs->lock);
	if (agent->kvs->records[rank].is_replaced)
		write_record(agent, rank, records);
	pthread_mutex_unlock(&agent->kvs->lock);
}

/* Locked. */
static void import_record(const struct agent *agent, uint32_t rank, uint32_t version,
			  struct bytes entries, bool is_everywhere)
{
	struct record *record = &agent->kvs->records[rank];

	if (kvs_scope_of(agent, rank) == SCOPE_LOCAL) {
		record->is_replaced &= !is_everywhere || version != record->version;
	} else if (version > record->version) {
		set_list(&record->lists[SCOPE_REMOTE], entries);
		record->version = version;
		agent->kvs->has_copies = true;
		share(agent, rank);
	}
}

void kvs_import(const struct agent *agent, struct bytes records, bool is_everywhere)
{
	struct reader reader = reader_of(records);

	if (!records.size)
		return;
	pthread_mutex_lock(&agent->kvs->lock);
	reclaim(agent->kvs);
	while (reader.rest.size && !reader.failed) {
		const uint32_t rank = read_below(&reader, agent->job.layout.rank_count);
		const uint32_t version = read_u32(&reader);
		const struct bytes entries = read_bytes(&reader);

		if (!reader.failed)
			import_record(agent, rank, version, entries, is_everywhere);
	}
	pthread_mutex_unlock(&agent->kvs->lock);
}

struct bytes kvs_entries_of(struct bytes record)
{
	struct reader reader = reader_of(record);

	read_u64(&reader); /* the rank and the version */
	return read_bytes(&reader);
}

void kvs_share(const struct agent *agent, const struct shared_store *store, enum encoding encoding)
{
	pthread_mutex_lock(&agent->kvs->lock);
	agent->kvs->shared = store;
	if (store->open(encoding))
		for (uint32_t rank = 0; rank < agent->job.layout.rank_count; rank++)
			if (agent->kvs->records[rank].version)
				share(agent, rank);
	pthread_mutex_unlock(&agent->kvs->lock);
}
