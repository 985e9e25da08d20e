/* The parts that have a file of their own, named after them. */
#ifndef DCONN_FUZZ_PARTS_H
#define DCONN_FUZZ_PARTS_H

#include "common/fuzz.h"

extern const struct part frames_tcp, frames_verbs, frames_ofi;
extern const struct part wireup_verbs, wireup_ofi;
extern const struct part rpc_head, rpc_monitor, rpc_agent, rpc_errmgr;

#endif
