/* DCONN_TRACE: the timeline as a file of trace events, which Perfetto opens. */
#ifndef DCONN_HEAD_REPORT_TRACE_H
#define DCONN_HEAD_REPORT_TRACE_H

#include "head/report/timeline.h"
#include "job/layout.h"

/*
 * In the pattern, %J stands for the step's name. Without that, a spawned step adds its name to the
 * end, or it would replace its parent's file. A failure gets a line.
 */
void trace_write(const char *pattern, const struct timeline *timeline, const struct layout *layout,
		 const char *step_name, bool spawned);

#endif
