/* The command line of the dconn run that starts a spawned step. Any thread. */
#ifndef DCONN_CMD_RUN_SPAWN_H
#define DCONN_CMD_RUN_SPAWN_H

#include "cmd/run/request/request.h"
#include "head/core/launch.h"
#include "job/layout.h"

/* As plan_step in struct head_host. `root` and `layout` are those of the first step. */
enum spawn_fault spawn_plan(const struct run_request *root, const struct layout *layout,
			    const struct spawn_request *spawn, struct command *command,
			    struct dconn_error *error);

#endif
