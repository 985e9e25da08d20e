/* Prints what clients log. A message has its author, and for each text whether it is an error. */
#ifndef DCONN_HEAD_SERVICES_CLIENT_LOG_H
#define DCONN_HEAD_SERVICES_CLIENT_LOG_H

#include "head/core/context.h"

head_service_fn client_log_serve;

#endif
