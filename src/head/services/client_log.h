/* Prints what clients log. A letter has its author, and for each text whether it is an error. */
#ifndef DCONN_HEAD_SERVICES_CLIENT_LOG_H
#define DCONN_HEAD_SERVICES_CLIENT_LOG_H

#include "head/services.h"

head_service_fn logbook_serve;

#endif
