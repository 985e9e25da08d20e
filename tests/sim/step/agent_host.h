/* What a real agent runs on here, in the place of its process and its PMIx server. */
#ifndef DCONN_SIM_STEP_AGENT_HOST_H
#define DCONN_SIM_STEP_AGENT_HOST_H

#include "step/cluster.h"

/* The agent joins, and its ranks start, a little later. */
void agent_host_start(struct host *host, const struct contact *contact);

#endif
