/* Reads and names the frames of a process's main thread, with elfutils' libdw. */
#ifndef DCONN_CMD_STACKS_FRAMES_H
#define DCONN_CMD_STACKS_FRAMES_H

#include <sys/types.h>

#include <dconn/dconn.h>

/*
 * The text of a STATUS_STACK, which the caller frees, or NULL. Unless `is_full`, it ends at the
 * call into MPI: below that ranks poll, so their stacks would differ from moment to moment.
 */
char *frames_read(pid_t pid, bool is_full, struct dconn_error *why_not);

#endif
