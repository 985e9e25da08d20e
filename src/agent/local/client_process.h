/* The process behind a rank's connection, as /proc shows it. Any thread, once the tasks run. */
#ifndef DCONN_AGENT_LOCAL_CLIENT_PROCESS_H
#define DCONN_AGENT_LOCAL_CLIENT_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* Of the step's scratch directory, which a container may hide. */
enum access {
	ACCESS_UNKNOWN,
	ACCESS_WRITABLE, /* by the path that ranks are told */
	ACCESS_NONE,
};

/*
 * The one that has this socket. 0 if that is hidden, or if the step has several tasks and it is no
 * descendant of the rank's.
 */
uint32_t client_process_find(uint32_t rank, uint32_t socket_inode);
enum access client_process_access(uint32_t pid);
/* Whether it has loaded Open MPI's library. True also if it is hidden. libpmix's thread only. */
bool client_process_may_be_open_mpi(uint32_t pid);

#endif
