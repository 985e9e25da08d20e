/*
 * The standard output and error of dconn run. Each rank writes to pipes of its own, which a relay
 * merges by lines. So do we, and with us the launchers of spawned steps, which inherit ours.
 *
 * In place of a terminal a rank gets a pseudo-terminal, so that it still buffers by lines. If our
 * two streams are one file it gets one pipe for both, which keeps their order. Main thread.
 */
#ifndef DCONN_CMD_RUN_OUTPUT_OUTPUT_H
#define DCONN_CMD_RUN_OUTPUT_OUTPUT_H

#include <dconn/dconn.h>

#include "cmd/run/request/request.h"

/* Before any descriptor is opened: /dev/null takes the place of a standard one that is closed. */
void output_fill_closed(void);
/* Before the head starts, which copies our descriptors. `step` is our number in the family. */
bool output_start(const struct run_request *request, uint32_t step, struct dconn_error *error);
/* Makes what becomes the rank's output and error. The caller closes both. False sets errno. */
bool output_open(uint32_t rank, int fds[2]);
/*
 * Once the ranks and the head have ended. It waits for a slow reader, but only for a moment from
 * `deadline_ms` on, or after a signal. Returns 0, or the status to exit with if output was lost.
 */
int output_finish(uint64_t deadline_ms);

#endif
