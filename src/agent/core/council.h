/* This node's seat on the council, if it has one: see rpc/docket.h. Main thread. */
#ifndef DCONN_AGENT_CORE_COUNCIL_H
#define DCONN_AGENT_CORE_COUNCIL_H

#include "rpc/docket.h"

/* The head's word. */
void council_on_convene(bool convened);
void council_on_testimony(struct loss loss);
void council_on_decision(const struct decision *decision);

#endif
