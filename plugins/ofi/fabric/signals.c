#include "signals.h"

#include <stddef.h>

static const int taken[SIGNALS_TAKEN] = { SIGABRT, SIGBUS, SIGILL, SIGINT, SIGSEGV, SIGTERM };

void signals_save(struct signal_handlers *handlers)
{
	for (size_t i = 0; i < SIGNALS_TAKEN; i++)
		sigaction(taken[i], NULL, &handlers->actions[i]);
}

void signals_restore(const struct signal_handlers *handlers)
{
	for (size_t i = 0; i < SIGNALS_TAKEN; i++)
		sigaction(taken[i], &handlers->actions[i], NULL);
}
