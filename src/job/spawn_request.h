/* What a spawn asks for. It goes from the parent's agent, by the root's head, to the new tasks. */
#ifndef DCONN_JOB_SPAWN_REQUEST_H
#define DCONN_JOB_SPAWN_REQUEST_H

#include <limits.h>

#include <dconn/dconn.h>

#include "util/wire.h"

/* Of a written request, and of one argument or variable with its NUL. The second is Linux's. */
#define MAX_SPAWN_SIZE (1 << 20)
#define MAX_SPAWN_TEXT (128 << 10)
/* In the PMIx server's directory: the launcher's PATH and the request, or empty if refused. */
#define SPAWN_FILE "spawn-order"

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

struct spawn_app {
	uint32_t size; /* in ranks */
	const char *program;
	const char *dir;          /* empty for the launcher's */
	const char **argv, **env; /* each ends with NULL */
	const char *hosts;        /* see job/host_list.h; empty for any */
};

/* The applications take the ranks in their order. */
struct spawn_request {
	const char *parent_nspace;
	uint32_t parent_rank;
	uint32_t app_count;
	struct spawn_app *apps;
	uint32_t program;    /* that asks, if it is not the task: see agent/local/programs.h */
	uint32_t rank_count; /* set by spawn_request_read() */
};

void spawn_request_write(const struct spawn_request *spawn, struct writer *writer);
/* The request points into `bytes`. Whatever this returns, spawn_request_free() cleans up. */
bool spawn_request_read(struct spawn_request *spawn, struct bytes bytes, struct dconn_error *error);
void spawn_request_free(struct spawn_request *spawn);

/* The number of the application that has this rank, which must be one of the request's. */
uint32_t spawn_request_app_of(const struct spawn_request *spawn, uint32_t rank);
/*
 * Looks for the directory and the program, as this process sees them. A bare name is sought on the
 * application's PATH, or else on this process's, or else on `search`, and last in the directory.
 * `found` is relative to that.
 */
enum spawn_fault spawn_app_locate(const struct spawn_app *app, const char *search,
				  char found[PATH_MAX], struct dconn_error *error);

#endif
