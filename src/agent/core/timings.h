/* This node's figures for DCONN_REPORT and DCONN_TRACE. Any thread. */
#ifndef DCONN_AGENT_CORE_TIMINGS_H
#define DCONN_AGENT_CORE_TIMINGS_H

#include "rpc/sideband.h"

/* For each moment, only the first call counts. `when_us` is of clock_us(). */
void timings_mark(enum moment moment);
void timings_mark_at(enum moment moment, uint64_t when_us);
/* Sends them to the head, if it wants them. One thread at a time. */
void timings_tell_head(void);

#endif
