/*
 * The ranks of dconn run, as child processes. They write straight to our output, and rank 0 reads
 * our input. Each leads a session, so that a signal reaches it once, from us, with all it started.
 */
#ifndef DCONN_CMD_RUN_PROCESSES_H
#define DCONN_CMD_RUN_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

#include <dconn/dconn.h>

/* Before a second thread starts. */
bool processes_init(uint32_t rank_count, struct dconn_error *error);
/*
 * Forks the ranks, and passes signals on until they have ended. Each calls `enter` before its exec,
 * once all are forked. Returns the highest exit code. Sets `error` if they could not be started.
 */
int processes_run(char *const *command, void (*enter)(uint32_t rank), struct dconn_error *error);
/* Kills what the ranks left behind, and reaps all children. Until then no pid can be reused. */
void processes_reap(void);
/* In the guard, after dconn run's death: kills them all, and gives them a moment to end. */
void processes_kill_orphans(void);

/* For the head and the monitors. Any thread. */
pid_t processes_pid(uint32_t rank);
bool processes_status(uint32_t rank, int *status);
bool processes_were_signalled(void);
void processes_end(int signal_number);
bool processes_kill(void);

#endif
