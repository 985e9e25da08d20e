/*
 * Works around slurmstepd 24.11, which takes the lock of its authentication for good before it
 * unloads the plugin. A call that the monitor then makes to Slurm never returns, and neither would
 * a wait for the monitor's thread. tests/step/test_auth_guard.c plays that order.
 */
#ifndef DCONN_SLURM_AUTH_GUARD_H
#define DCONN_SLURM_AUTH_GUARD_H

#include <stdbool.h>

/* Around each call that authenticates. False once closed: the call must then not be made. */
bool auth_guard_enter(void);
void auth_guard_leave(void);
/*
 * Lets no more calls in. False if one is still under way after `wait_ms`. Its thread must then be
 * left alone, and the plugin stays loaded for it.
 */
bool auth_guard_close(unsigned wait_ms);

#endif
