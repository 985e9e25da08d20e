/* A task's cgroup (v2), for a launcher that counts the task as running until that is empty. */
#ifndef DCONN_MONITOR_CGROUP_H
#define DCONN_MONITOR_CGROUP_H

#include <stdbool.h>
#include <sys/types.h>

/* The path of the cgroup.procs that lists a live process, which the caller frees; or NULL. */
char *cgroup_find_procs(pid_t pid);
/* Whether that file lists any process but `ignored`. False once the cgroup is gone. */
bool cgroup_has_others(const char *procs, pid_t ignored);

#endif
