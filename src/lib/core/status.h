#ifndef DCONN_LIB_CORE_STATUS_H
#define DCONN_LIB_CORE_STATUS_H

#include <dconn/dconn.h>

/* A status that a peer sent. A peer that names none of ours has failed: DCONN_EUNREACH. */
dconn_status status_from_wire(uint8_t number);

#endif
