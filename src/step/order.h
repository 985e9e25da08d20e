/* What a spawn asks for. It goes from the parent's agent, by the root's head, to the new tasks. */
#ifndef DCONN_STEP_ORDER_H
#define DCONN_STEP_ORDER_H

#include <limits.h>

#include <dconn/dconn.h>

#include "util/wire.h"

/* Of a written order, and of one argument or variable with its NUL. The second is Linux's. */
#define MAX_ORDER_SIZE (1 << 20)
#define MAX_ORDER_TEXT (128 << 10)
/* In the PMIx server's directory: the launcher's PATH and the order, or nothing if it is off. */
#define ORDER_FILE "spawn-order"

enum spawn_fault {
	SPAWN_FINE,
	SPAWN_INVALID,
	SPAWN_NO_PROGRAM,
	SPAWN_NOT_EXECUTABLE,
	SPAWN_NO_DIRECTORY,
	SPAWN_NO_HOST,
	SPAWN_NO_ROOM,
	SPAWN_TIMED_OUT,
	SPAWN_NOT_LAUNCHED,
	SPAWN_FAULTS,
};

struct order_app {
	uint32_t size; /* in ranks */
	const char *program;
	const char *dir;          /* empty for the launcher's */
	const char **argv, **env; /* each ends with NULL */
	const char *hosts;        /* see step/host_list.h; empty for any */
};

/* The applications take the ranks in their order. */
struct order {
	const char *parent_nspace;
	uint32_t parent_rank;
	uint32_t app_count;
	struct order_app *apps;
	uint32_t rank_count; /* set by order_read() */
};

void order_write(const struct order *order, struct writer *writer);
/* The order points into `bytes`. Whatever this returns, order_free() cleans up. */
bool order_read(struct order *order, struct bytes bytes, struct dconn_error *error);
void order_free(struct order *order);

/* The number of the application that has this rank, which must be one of the order's. */
uint32_t order_app_of(const struct order *order, uint32_t rank);
/*
 * Looks for the directory and the program, as this process sees them. A bare name is sought on the
 * application's PATH, or else on this process's, or else on `search`, and last in the directory.
 * `found` is relative to that.
 */
enum spawn_fault order_locate(const struct order_app *app, const char *search, char found[PATH_MAX],
			      struct dconn_error *error);

#endif
