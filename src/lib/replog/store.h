/*
 * One candidate's entries, in memory that no peer can touch. They lie end to end as records, which
 * is also how they travel:
 *
 *   size (4)  data
 */
#ifndef DCONN_LIB_REPLOG_STORE_H
#define DCONN_LIB_REPLOG_STORE_H

#include <dconn/log.h>

#include "util/wire.h"

#define MOST_RECORD_SIZE (sizeof(uint32_t) + DCONN_MAX_ENTRY)

/* How advanced a log is. `term` and `length`, compared in that order, only ever grow. */
struct extent {
	uint64_t term;      /* the entries are a prefix of the log of this term's leader */
	uint32_t length;    /* in entries */
	uint32_t committed; /* how many of them are known to be committed */
};

struct store {
	uint32_t capacity;
	struct extent extent;
	uint32_t *starts; /* the offset of each record, then that of the end */
	uint8_t *records;
};

static inline bool extent_is_ahead(struct extent a, struct extent b)
{
	return a.term != b.term ? a.term > b.term : a.length > b.length;
}

/* False if they are malformed. */
bool records_count(struct bytes records, uint32_t *count);

/* False if out of memory. store_free() cleans up either way, and may be called again. */
bool store_init(struct store *store, uint32_t capacity);
void store_free(struct store *store);

/* The caller has checked that there is room, and that the entry is not too large. */
void store_append(struct store *store, struct bytes entry);
/*
 * Replaces the entries from index `from` on with the records of `term`'s leader. Committed entries
 * stay as they are. False, with nothing changed, if the records are malformed, leave a gap, exceed
 * the capacity, or end before the committed entries do.
 */
bool store_splice(struct store *store, uint64_t term, uint32_t from, struct bytes records);
/* Raises the committed count to `count`, or to the length if that is less. It never falls. */
void store_commit(struct store *store, uint32_t count);

/* The results of these two are valid until the store changes. */
struct bytes store_entry(const struct store *store, uint32_t index);
/* `from` is at most the length. */
struct bytes store_records(const struct store *store, uint32_t from);

#endif
