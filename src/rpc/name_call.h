/* What an agent asks of the store of published names, and what it gets back. */
#ifndef DCONN_RPC_NAME_CALL_H
#define DCONN_RPC_NAME_CALL_H

#include "util/wire.h"

/* For all that a family has published, and for one call or its answer. */
#define MAX_PUBLISHED ((size_t)64 << 20)

enum name_verb {
	NAME_PUBLISH,
	NAME_LOOKUP,
	NAME_UNPUBLISH,   /* with no items, all of the caller's */
	NAME_CALLER_GONE, /* the caller has gone */
	NAME_VERBS,
};

/* Who is near enough to the caller. Of two names with one key, the first here is found. */
enum name_range {
	NAME_RANGE_PROCESS,
	NAME_RANGE_HOST,
	NAME_RANGE_STEP,
	NAME_RANGE_JOB,
	NAME_RANGES,
};

enum name_life {
	NAME_UNTIL_READ,
	NAME_WITH_PROCESS,
	NAME_WITH_STEP,
	NAME_WITH_FAMILY,
	NAME_LIVES,
};

struct name_party {
	uint32_t step; /* not sent: the head has it from the sender */
	const char *nspace;
	uint32_t rank;
	const char *host;
};

struct name_item {
	const char *key;
	struct bytes value; /* only agents know its form; empty but in NAME_PUBLISH */
};

/* It owns nothing. */
struct name_call {
	enum name_verb verb;
	struct name_party caller;
	enum name_range range;
	enum name_life life;
	uint32_t awaited;    /* a lookup waits until so many of its keys are there */
	uint32_t timeout_ms; /* for that; 0 for none */
	struct bytes items;  /* from name_item_write() */
};

/* A lookup is answered with a run of these. */
struct name_found {
	struct name_item item;
	const char *nspace; /* of the publisher */
	uint32_t rank;
};

void name_call_write(const struct name_call *call, struct writer *writer);
/* Checks the items too. */
struct name_call name_call_read(struct reader *reader);
void name_item_write(struct name_item item, struct writer *writer);
/* False after the last. */
bool name_item_next(struct reader *items, struct name_item *item);
void name_found_write(const struct name_found *found, struct writer *writer);
bool name_found_next(struct reader *reader, struct name_found *found);

#endif
