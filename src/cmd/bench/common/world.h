/* This process as a rank of a PMIx job. Whatever fails here ends the job. */
#ifndef DCONN_CMD_BENCH_COMMON_WORLD_H
#define DCONN_CMD_BENCH_COMMON_WORLD_H

#include <semaphore.h>
#include <stdnoreturn.h>

#include "config/settings.h"
#include "util/must.h"
#include "util/text.h"
#include "util/wire.h"

/* Fixed once world_join() returns. */
struct world {
	uint32_t rank, size;
	bool simulated; /* by dconn run, so all stays on loopback */
	struct settings settings;
};

extern struct world world;

/* False if no launcher serves PMIx to this process. */
bool world_join(struct dconn_error *error);
void world_leave(void);
/* Sleeps until every rank has called it. */
void world_fence(void);
/* Every rank calls it, once, and gets rank 0's bytes. */
void world_share(void *data, size_t size);
/*
 * Every rank calls it, with a writer, which it frees. Until the next call, world_part_of() adds a
 * rank's bytes to a writer. That rank must have given some.
 */
void world_exchange(struct writer *own);
void world_part_of(uint32_t rank, struct writer *part);
/* Whether the rank is the lowest of its node. */
bool world_leads_node(uint32_t rank);
/* The name of a rank's node, for the caller to free. */
char *world_host_of(uint32_t rank);

/* The rest may be called from any thread. */

/* The launcher prints one such line for the job, however many ranks fail. */
noreturn void world_fail(const char *format, ...) PRINTF_LIKE(1, 2);
/* Fails with "cannot WHAT" unless the status is DCONN_OK. */
void world_check(dconn_status status, const char *what);
/* Longer than any healthy connect, with all its fallbacks. */
unsigned world_timeout_ms(void);
/*
 * Waits for a semaphore that is due in `due_ms`. Fails with "no WHAT" if world_timeout_ms() more
 * pass.
 */
void world_await(sem_t *posted, unsigned due_ms, const char *what);

#endif
