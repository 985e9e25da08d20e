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

/* How far a store has come. `term` and `length`, compared in that order, only ever grow. */
struct extent {
	uint64_t term;      /* the entries are the first of what this term's leader holds */
	uint32_t length;    /* in entries */
	uint32_t committed; /* how many of them are known to be */
};

struct store {
	uint32_t capacity;
	struct extent extent;
	uint32_t *starts; /* of each record, and of the next */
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

/* There is room, and the entry is not too large. */
void store_append(struct store *store, struct bytes entry);
/*
 * Replaces all from index `from` on with the records of `term`'s leader. Committed entries stay as
 * they are. False, with nothing changed, if they are malformed, leave a gap, or are too many or
 * few.
 */
bool store_splice(struct store *store, uint64_t term, uint32_t from, struct bytes records);
/* Takes at most what it holds, and never less than before. */
void store_commit(struct store *store, uint32_t count);

/* These last until the store changes. */
struct bytes store_entry(const struct store *store, uint32_t index);
/* `from` is at most the length. */
struct bytes store_records(const struct store *store, uint32_t from);

#endif
