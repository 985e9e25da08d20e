/* Breaks a connection of this process from below, as a fault in the network would. */
#ifndef DCONN_TESTS_CUT_H
#define DCONN_TESTS_CUT_H

#include <stdbool.h>

struct cut {
	int socket; /* -1 for none */
};

/* Takes a moment, so it comes before the traffic. */
struct cut cut_prepare(void);
/* Shuts a socket down, or halts a reliable queue pair. False if there was neither. */
bool cut_make(struct cut cut);

#endif
