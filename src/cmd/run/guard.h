/*
 * A process that cleans up after a dconn run that is killed. It sleeps until dconn run has ended,
 * then kills what the ranks started, and removes their registered files and the run's directory. It
 * has a session of its own, so a signal to dconn run's process group misses it.
 */
#ifndef DCONN_CMD_RUN_GUARD_H
#define DCONN_CMD_RUN_GUARD_H

#include <stdbool.h>

#include <dconn/dconn.h>

/* After processes_init(), and before a second thread starts. */
bool guard_start(uint32_t node_count, struct dconn_error *error);
/* Makes the run's directory in `parent`, and returns its path, which lasts. NULL sets errno. */
const char *guard_make_dir(const char *parent);
/* The node's cleanup record, for its monitor to take. */
int guard_record(dconn_node node);
/* When dconn run has cleaned up by itself. Harmless if there is no guard. */
void guard_stop(void);

#endif
