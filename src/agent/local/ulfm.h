/* Whether a process runs Open MPI with ULFM, its fault tolerance. Its PMIx calls do not show that.
 */
#ifndef DCONN_AGENT_LOCAL_ULFM_H
#define DCONN_AGENT_LOCAL_ULFM_H

#include <stdbool.h>
#include <stdint.h>

/* Goes by the job's variable alone, so it needs no process and does not block. */
bool ulfm_is_on_for_job(void);
/*
 * Goes by the process's environment, and then by the user's file of MCA parameters. True also if
 * the process is hidden from us. Any thread that may block.
 */
bool ulfm_may_be_on(uint32_t pid);

#endif
