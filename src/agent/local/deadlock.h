/*
 * Fault: a client of the store ds21 locks a mutex twice in a get that names no rank, if the key is
 * one of PMIx's own, of a job or a rank. It sends nothing then, so only /proc shows it. Releases:
 * 4.2. Test: stores.bats, "a get with no proc gets an answer, or ends the step".
 *
 * The monitor keeps the time, so that an idle job wakes no agent: see monitor/clients.h.
 */
#ifndef DCONN_AGENT_LOCAL_DEADLOCK_H
#define DCONN_AGENT_LOCAL_DEADLOCK_H

#include <stdint.h>
#include <sys/types.h>

/* Asks the monitor to watch the rank's process. Any thread. */
void deadlock_watch(uint32_t rank, pid_t process);
/* If libpmix has deadlocked it, ends the step, or kills it in a step that goes on. Main thread. */
void deadlock_check(uint32_t rank, pid_t process);

#endif
