/* What the head tells the user of a step that it does not end: warnings, the report, the trace. */
#ifndef DCONN_HEAD_REPORT_REPORT_H
#define DCONN_HEAD_REPORT_REPORT_H

#include "head/core/context.h"

struct report *report_create(const struct head_plan *plan);
void report_destroy(struct report *report);

/* TOPIC_WARNING, and TOPIC_TIMINGS, which a node may send again with its later connections. */
head_service_fn report_on_warning, report_on_timings;
void report_on_loss(struct report *report, bool is_by_agents);
/* Prints DCONN_REPORT's line and writes DCONN_TRACE's file, if they are wanted. */
void report_finish(const struct head *head);

#endif
