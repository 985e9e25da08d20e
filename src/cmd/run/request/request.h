/* What the user asks of dconn run. It borrows its texts from the command line. */
#ifndef DCONN_CMD_RUN_REQUEST_REQUEST_H
#define DCONN_CMD_RUN_REQUEST_REQUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "cmd/run/request/words.h"

/* Each is a process or more on one machine. */
#define MAX_SIMULATED_NODES 1024
#define MAX_SIMULATED_RANKS 65535

#define NO_RANK UINT32_MAX

/* One part of the command line, between colons: an application, in the words of MPI. */
struct program {
	struct words argv;
	struct words variables; /* NAME=VALUE; the last of a name counts */
	const char *dir;        /* NULL for ours */
	const char *search;     /* folders that come before PATH, with colons between; or NULL */
	uint32_t rank_count;
};

enum binding {
	BIND_NONE,
	BIND_CORE,
	BIND_HWTHREAD
};

struct run_request {
	struct program *programs; /* in the order of their ranks */
	uint32_t program_count;
	struct words variables; /* NAME=VALUE, for all programs and for those that they spawn */
	uint32_t node_count, rank_count;
	uint32_t ranks_per_node; /* 0 for blocks that are as even as can be */
	uint32_t universe_size;
	uint32_t input_rank; /* which reads our standard input; may be NO_RANK */
	uint32_t timeout_s;  /* 0 for none */
	enum binding binding;
	bool goes_on;           /* without the ranks and nodes that are lost */
	bool timeout_stacks;    /* the status at the time limit has call stacks */
	bool labels_rank, tags; /* Hydra's and Open MPI's way to begin a line of output */
};

/* Whether the program is dconn run under this name: dconn-mpiexec, or a user's link to it. */
static inline bool is_mpiexec(const char *name)
{
	return strstr(name, "mpiexec") || strstr(name, "mpirun");
}

#endif
