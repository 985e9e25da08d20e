/* How the roots of one job's families meet. */
#ifndef DCONN_HEAD_SERVICES_DISCOVERY_H
#define DCONN_HEAD_SERVICES_DISCOVERY_H

#include "head/core/context.h"

/* TOPIC_INVITATION. */
head_service_fn discovery_on_invitation;

#endif
