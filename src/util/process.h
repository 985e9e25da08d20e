#ifndef DCONN_UTIL_PROCESS_H
#define DCONN_UTIL_PROCESS_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

/* The status, as from wait(), of a child that has ended and is not yet reaped. It stays so. */
bool child_peek_status(pid_t pid, int *status);
/* Its letter in /proc, such as R, or T if it is stopped; 0 if there is no such process. */
char process_state(pid_t pid);
/* The last number on the line that begins with `key`, in a file of /proc; 0 if there is none. */
long proc_file_number(const char *path, const char *key);
/* The exit code that a shell would give for a status from wait(). */
int exit_code_of(int status);
/* Raises the limit on open files as far as is allowed. Returns the limit as it was. */
struct rlimit allow_all_descriptors(void);
/* Takes a pending SIGHUP, SIGINT, SIGQUIT or SIGTERM, which the caller has blocked. 0 if none. */
int take_ending_signal(void);

#endif
