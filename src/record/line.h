/*
 * A step's record as the line of JSON that sites store. docs/admin/records.md defines the format: a
 * field may be added, but a change to one needs a new version.
 */
#ifndef DCONN_RECORD_LINE_H
#define DCONN_RECORD_LINE_H

#include <sys/types.h>

#include "job/job.h"
#include "record/record.h"

#define RECORD_VERSION 1
/* What precedes it in a log. */
#define RECORD_MARK "dconn: record: "
/* No line is longer, whatever the user has sent. */
#define RECORD_LINE_SIZE 2048

/* The line is printable ASCII. `now` is when the step ended. The caller frees it. */
char *record_line(const struct step_record *record, const struct job *job, uid_t uid, time_t now);

#endif
