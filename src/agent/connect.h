/* PMIx_Connect and PMIx_Disconnect, which are barriers: an agent knows its whole family already. */
#ifndef DCONN_AGENT_CONNECT_H
#define DCONN_AGENT_CONNECT_H

#include "agent/filter/request.h"

request_fn connect_on_request, disconnect_on_request;

#endif
