/* The settings, as libdconn takes them. Only programs that link libdconn use this. */
#ifndef DCONN_STEP_BACKEND_OPTIONS_H
#define DCONN_STEP_BACKEND_OPTIONS_H

#include "step/settings.h"

/* `address` may be NULL. */
dconn_status backend_options_set(struct dconn_options *options, const struct settings *settings,
				 const char *address);
/*
 * For a process that is about to try a backend. If it is root, it becomes nobody, for any but
 * tcp: UCX lets whoever reaches its TCP port write to the process's memory.
 */
bool backend_leave_root(const char *backend, struct dconn_error *error);

#endif
