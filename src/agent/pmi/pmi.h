/*
 * PMI-1 and PMI-2, for MPICH and its derivatives. The socket on which a task checked in is its
 * PMI_FD, and nothing more is set up until it speaks. A step of one task has a port instead: see
 * port.h. All of this folder runs on the main thread.
 */
#ifndef DCONN_AGENT_PMI_PMI_H
#define DCONN_AGENT_PMI_PMI_H

#include <stdbool.h>
#include <stdint.h>

#include "job/rank_set.h"

/* In a step that PMI spawned: what the parent left for the children. No task gets it. */
#define PMI_PARENT_VARIABLE "PMI_PARENT_PREPUT"

/* Takes the socket of a local rank. */
void pmi_serve(uint32_t rank, int fd);
/* Takes a connection to the port. `pid` is as from client_process_find(). */
void pmi_serve_program(uint32_t pid, int fd);
/* A local rank has ended or was lost, so what waits for it may wait in vain. */
void pmi_on_rank_gone(void);
/* Whether the rank is in a barrier. If so, the caller frees its members. */
bool pmi_barrier_ranks_of(uint32_t rank, struct rank_set *ranks);
/* In a spawned step, before its tasks run: looks for that variable among those of the request. */
void pmi_take_preput(const char *const *variables);
/* NULL in a step that PMI did not spawn. */
const char *pmi_parent_job(void);

#endif
