/* DCONN_REPORT: a line that sums the step up, and indented rows below it. */
#ifndef DCONN_HEAD_REPORT_TABLE_H
#define DCONN_HEAD_REPORT_TABLE_H

#include "head/report/state.h"

void table_say(const struct head *head, const struct step_record *record,
	       const struct timeline *timeline);

#endif
