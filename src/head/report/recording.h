/*
 * Hands the step's record to the first node's monitor, which logs it.
 *
 * That monitor keeps one TOPIC_RECORD request open, with the enum record_draft that it has. The
 * reply is a struct step_record, as soon as there is a later draft, so that the site has most of
 * the record even if srun is killed. A request that names DRAFT_FINAL is a receipt.
 */
#ifndef DCONN_HEAD_REPORT_RECORDING_H
#define DCONN_HEAD_REPORT_RECORDING_H

#include "head/core/context.h"

head_service_fn recording_serve;
/* After each message. */
void recording_review(struct head *head);
/* While the head is closing: call it again until it returns true, which takes a bounded time. */
bool recording_finish(struct head *head);

#endif
