/* What the head tells the user of a step that it does not end: warnings, the report, the trace. */
#ifndef DCONN_HEAD_REPORT_REPORT_H
#define DCONN_HEAD_REPORT_REPORT_H

#include "head/core/context.h"

struct report *report_create(const struct head_plan *plan);
void report_destroy(struct report *report);

/* Each for its topic. A node sends its timings again as it gets further. */
head_service_fn report_on_warning, report_on_timings, report_on_fallback;
/* ACTION_LOSE and ACTION_END. */
void report_on_loss(struct report *report, const struct action *loss);
void report_on_end(struct head *head, const struct ending *ending);
/* The launcher has seen the last task end. */
void report_on_close(struct report *report);
/* Prints DCONN_REPORT's table and writes DCONN_TRACE's file, if they are wanted. */
void report_finish(const struct head *head);

#endif
