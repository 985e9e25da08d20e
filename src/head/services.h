/* The table of the head's services. */
#ifndef DCONN_HEAD_SERVICES_H
#define DCONN_HEAD_SERVICES_H

#include "head/core/context.h"

/* Hands a request or a notification to the service of its topic. */
void services_dispatch(struct head *head, const struct rpc_message *message);

#endif
