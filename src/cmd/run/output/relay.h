/*
 * A thread that reads many pipes, and writes their lines to one descriptor. While that blocks,
 * nothing is read, so a slow reader slows the writers. Once the reader has gone, a pipe that is
 * written to is closed, so its writer gets SIGPIPE. For the main thread to call.
 */
#ifndef DCONN_CMD_RUN_OUTPUT_RELAY_H
#define DCONN_CMD_RUN_OUTPUT_RELAY_H

#include <stdbool.h>

#include <dconn/dconn.h>

struct relay;

/* It writes to a copy of `fd`. With `is_shared`, relays of other processes write there too. */
struct relay *relay_start(int fd, bool is_shared, struct dconn_error *error);
/* Takes `fd`, the reading end of a pipe or a pseudo-terminal. False sets errno. */
bool relay_add(struct relay *relay, int fd, const char *label, bool may_prompt);
/* Has it pass on what the pipes hold now, and then end. */
void relay_stop(struct relay *relay);
/*
 * Waits a moment for that. If it has ended, this frees it and returns true, and sets `lost` to the
 * errno of a write that has lost output.
 */
bool relay_join(struct relay *relay, int *lost);

#endif
