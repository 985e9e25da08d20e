/*
 * The requests that each local rank has open, by PMIx or by PMI, so that a status can name them.
 * Noting one takes no allocation and no system call. Any thread.
 */
#ifndef DCONN_AGENT_LOCAL_CALLS_H
#define DCONN_AGENT_LOCAL_CALLS_H

#include <stdint.h>

enum call_kind {
	CALL_COLLECTIVE,
	CALL_GET,
	CALL_OTHER,
};

/* In static storage. */
struct call_type {
	const char *name;
	enum call_kind kind;
};

struct call_id {
	uint32_t rank;
	uint64_t connection, tag; /* any two numbers that tell it from the rank's other calls */
};

struct rank_calls {
	const struct call_type *oldest; /* NULL if none is open */
	uint64_t since_ms;              /* of that one; else when the agent started */
	uint32_t pid;                   /* of its latest call; 0 if that is not known */
};

/* Before any rank connects. */
void calls_init(void);
/* These three ignore a rank that is not local. */
void calls_begin(struct call_id id, const struct call_type *type, uint32_t pid);
void calls_end(struct call_id id);
void calls_end_all(uint32_t rank, uint64_t connection);
/* Of the rank at `index` in job_local_ranks(). */
struct rank_calls calls_of(uint32_t index);

#endif
