/*
 * Fault: slurmstepd takes the lock of its authentication plugin before it unloads ours, and never
 * releases it. A call that the monitor then makes to Slurm never returns, so joining the monitor's
 * thread would hang slurmstepd.
 * Releases: 24.11. Test: tests/step/test_auth_guard.c.
 */
#ifndef DCONN_SLURM_COMPAT_AUTH_GUARD_H
#define DCONN_SLURM_COMPAT_AUTH_GUARD_H

#include <stdbool.h>

/* Around each call that authenticates. False once closed: the call must then not be made. */
bool auth_guard_enter(void);
void auth_guard_leave(void);
/*
 * Refuses further calls. False if one is still running after `wait_ms`: its thread must then not be
 * joined, and the plugin's code stays loaded for it.
 */
bool auth_guard_close(unsigned wait_ms);

#endif
