/*
 * The ranks of dconn run, as child processes. Each leads a session, so that a signal reaches it
 * once, from us, with all that it has started.
 */
#ifndef DCONN_CMD_RUN_PROCESSES_H
#define DCONN_CMD_RUN_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

#include <dconn/dconn.h>

/* What a forked rank calls, once all are forked. */
struct rank_steps {
	void (*enter)(uint32_t rank);
	void (*exec)(uint32_t rank); /* returns only on failure, with errno set */
};

/* Before a second thread starts. */
bool processes_init(uint32_t rank_count, struct dconn_error *error);
/*
 * Forks the ranks, and passes signals on until they have ended. One reads our input. Returns the
 * highest exit code. Sets `error` if they could not be forked.
 */
int processes_run(struct rank_steps steps, uint32_t input_rank, struct dconn_error *error);
/* After that: the errno of a rank's exec that has failed, and that rank. 0 if none has. */
int processes_exec_failure(uint32_t *rank);
/* Whether we have got a signal to end, and passed it on. */
bool processes_were_told_to_end(void);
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
