#ifndef DCONN_LIB_CORE_STATUS_H
#define DCONN_LIB_CORE_STATUS_H

#include <dconn/dconn.h>

/* Decodes a status that a peer sent. An unknown number becomes DCONN_EUNREACH. */
dconn_status status_from_wire(uint8_t number);

#endif
