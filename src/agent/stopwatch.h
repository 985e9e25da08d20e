/* This node's figures for DCONN_REPORT. Any thread. */
#ifndef DCONN_AGENT_STOPWATCH_H
#define DCONN_AGENT_STOPWATCH_H

#include "step/sideband.h"

/* A stage that began at `start_us` has just ended. Only the first time counts. */
void stopwatch_record(enum stage stage, uint64_t start_us);
/* The same for a stage that began when STAGE_SERVER ended. */
void stopwatch_record_since_release(enum stage stage);
/* Sends them to the head, if the report is on. One thread at a time. */
void stopwatch_tell_head(void);

#endif
