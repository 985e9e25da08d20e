/* Sums up what the head has heard of its step. */
#ifndef DCONN_HEAD_REPORT_TALLY_H
#define DCONN_HEAD_REPORT_TALLY_H

#include "head/report/state.h"

/* Whether the step has a report, a trace or a record. */
bool tally_is_wanted(const struct head *head);
/* How far the step has got, short of its end. It takes constant time. */
enum record_draft tally_draft(const struct report *report);
/*
 * Whether a node has had a client but has sent no times, as when its settings ask for none. It may
 * or may not have been the slowest, so the record then says nothing of the start-up.
 */
bool tally_lacks_times(const struct head *head);
/* Once the head is closing. */
enum step_result tally_result(const struct head *head);
/*
 * The record, which is final once the head is closing. `timeline` gets a view of the head's own,
 * cut if the step has ended early. It must not be freed.
 */
struct step_record tally_step(const struct head *head, struct timeline *timeline);

#endif
