/* Says what is running. Nothing is gathered until it is asked for. */
#ifndef DCONN_HEAD_SERVICES_PROCTABLE_H
#define DCONN_HEAD_SERVICES_PROCTABLE_H

#include "head/core/context.h"

/*
 * The step's processes. A request names one host, or with an empty text all. The reply is a run of
 * struct process_row, in no order.
 */
head_service_fn proctable_serve;
/* At the root. The reply is a run of namespaces, which is empty until the first spawn. */
head_service_fn proctable_serve_namespaces;

#endif
