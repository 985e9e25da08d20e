#ifndef DCONN_AGENT_ENVIRONMENT_H
#define DCONN_AGENT_ENVIRONMENT_H

#include "util/wire.h"

/* The variables that a rank needs, as the answer to its check-in. Once it is registered. */
void environment_write(uint32_t rank, struct writer *answer);

#endif
