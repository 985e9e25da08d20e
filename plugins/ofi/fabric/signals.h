/*
 * Saves and restores the program's signal handlers. Some providers replace them as their libraries
 * are loaded, and opx does when its fabric is opened. One thread at a time.
 */
#ifndef DCONN_OFI_SIGNALS_H
#define DCONN_OFI_SIGNALS_H

#include <signal.h>

#define SIGNALS_TAKEN 6

struct signal_handlers {
	struct sigaction actions[SIGNALS_TAKEN];
};

void signals_save(struct signal_handlers *handlers);
void signals_restore(const struct signal_handlers *handlers);

#endif
