/*
 * The monitor of one node: a thread inside the launcher's process there, which may be root. It
 * makes and removes the step's directories, watches the tasks and the agent, and tells the head of
 * their ends, which the agent cannot do: it is killed with the tasks, and never sees their status.
 *
 * It takes nothing from the agent but text and phases, and acts on no path or pid that it names:
 * remover.h leaves the paths to a process of the user's.
 * The kernel tells it which process the agent is.
 */
#ifndef DCONN_MONITOR_MONITOR_H
#define DCONN_MONITOR_MONITOR_H

#include "monitor/plan.h"

struct monitor;

/* Before the node's tasks are forked. On failure it has told the user why, and returns NULL. */
struct monitor *monitor_open(const struct monitor_plan *plan);
/*
 * After the tasks have ended, in a launcher that has yet to kill the agent. Waits until that has
 * removed the step's registered files and left, or until the deadline on clock_ms().
 */
void monitor_await_agent(const struct monitor *monitor, uint64_t deadline_ms);
/*
 * After the tasks have ended. Removes the registered files and the directories. With a record to
 * write, it returns only once the other nodes have ended too. Accepts NULL.
 */
void monitor_close(struct monitor *monitor);
/* Only that part of closing. Any thread. */
void monitor_remove_files(const struct monitor *monitor);

/* Sets a variable of the task's. Without `overwrite`, a value that is there stays. */
typedef void set_variable_fn(char ***environment, const char *name, const char *value,
			     bool overwrite);

/*
 * In a forked task, as the job's user, once all of the node's tasks are forked. The first to come
 * starts the agent, as a child of the launcher. Returns when the agent is ready. If the agent
 * fails, the task exits instead, in silence: the monitor reports why.
 */
void monitor_enter_task(struct monitor *monitor, uint32_t rank, char ***environment,
			set_variable_fn *set_variable);
/* In a forked task of another node: closes what it inherited of this monitor's. */
void monitor_disown(struct monitor *monitor);

#endif
