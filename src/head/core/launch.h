/* How the root's head starts the launcher of a spawned step, and how that finds its link. */
#ifndef DCONN_HEAD_CORE_LAUNCH_H
#define DCONN_HEAD_CORE_LAUNCH_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include <dconn/dconn.h>

#include "job/spawn_request.h"
#include "util/macros.h"

/* What a launcher is to plan a step for. */
struct step_request {
	const struct spawn_request *spawn;
	const char *name;        /* describes the step */
	const char *parent_host; /* what "localhost" stands for */
};

/* A launcher's command line, less the program of its tasks. Starts as { 0 }. */
struct command {
	char program[PATH_MAX]; /* looked for on PATH if it has no slash */
	char *words[24];        /* from argv[0] on; NULL for one that memory did not hold */
	unsigned word_count;
	bool (*inherits)(const char *variable); /* NAME=VALUE, of ours; NULL for all */
};

/* Where a step stands in its family. All 0 for a root. */
struct lineage {
	uint32_t step;
	int link_fd;     /* to the root's head; the step's head closes it */
	bool is_foreign; /* the root has another protocol: dconn was upgraded under it */
};

/* Begins the command with this process's program, if that goes by `name`. Else with `name`. */
void command_use_own_program(struct command *command, const char *name);
void command_add(struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);
void command_free(struct command *command);
/* Returns the launcher's pid and our end of its link, or -1. Its input is /dev/null. */
pid_t launch_step(struct command *command, uint32_t step, int *link_fd, struct dconn_error *error);
/* In a launcher, once, before it starts a thread or a task: neither must inherit the link. */
struct lineage lineage_take(void);

#endif
