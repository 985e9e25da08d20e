/*
 * Has the agents signal ranks. A message has the signal, and then the ranks, where RPC_ALL is every
 * one. If one does not exist, none is signalled. A request also fails if all of its ranks are known
 * to have ended, or while an agent has very many signals unread.
 */
#ifndef DCONN_HEAD_SERVICES_SIGNALS_H
#define DCONN_HEAD_SERVICES_SIGNALS_H

#include "head/core/context.h"

head_service_fn signals_serve;

#endif
