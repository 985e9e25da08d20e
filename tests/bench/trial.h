/* The command line and the last line that one-node and bare-node have in common. */
#ifndef TRIAL_H
#define TRIAL_H

#include <stdint.h>
#include <sys/resource.h>

struct trial {
	uint32_t nodes, ranks_each;
	char *const *program; /* with its arguments; empty if the ranks are to run nothing */
};

/* Reads "NODES RANKS_EACH [PROGRAM ARG...]", or prints the usage and exits with status 2. */
struct trial trial_parse(int argc, char *const *argv);
void trial_report(const struct trial *trial, const struct rusage *server, uint64_t ready_us);

#endif
