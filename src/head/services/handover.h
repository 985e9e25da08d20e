/* The head's part in rpc/handover.h. It answers the gets of ranks whose node has finished. */
#ifndef DCONN_HEAD_SERVICES_HANDOVER_H
#define DCONN_HEAD_SERVICES_HANDOVER_H

#include "head/core/context.h"

head_service_fn handover_serve;
/* TOPIC_LEFT_DATA. A get is held while its node's data is on the way. */
head_service_fn handover_serve_get, handover_cancel_get;
void handovers_close(struct head *head);

#endif
