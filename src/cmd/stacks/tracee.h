/*
 * Holds a process's main thread still, by ptrace. It sends no signal, so if we die meanwhile, the
 * kernel lets the thread go on, and a process that was stopped before stays so.
 */
#ifndef DCONN_CMD_STACKS_TRACEE_H
#define DCONN_CMD_STACKS_TRACEE_H

#include <sys/types.h>

#include <dconn/dconn.h>

struct tracee {
	pid_t pid;
	int signal_number; /* one that it was about to get, and must still get; else 0 */
};

/* The caller has set `pid`. The reason has no process id in it, so that equal ones merge. */
bool tracee_hold(struct tracee *tracee, struct dconn_error *why_not);
void tracee_release(const struct tracee *tracee);
/* Words the errno of a failure to look into a process. Returns false. */
bool tracee_explain(pid_t pid, int error, struct dconn_error *why_not);

#endif
