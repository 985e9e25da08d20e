/* Looks for an abort in what a rank sent to an agent that has ended: see monitor/unread_pmi.h. */
#ifndef DCONN_HEAD_SERVICES_UNREAD_PMI_H
#define DCONN_HEAD_SERVICES_UNREAD_PMI_H

#include "head/core/context.h"

head_service_fn unread_pmi_serve;

#endif
