/* Passes the events of the lower layers to the parts of the library that act on them. */
#ifndef DCONN_LIB_HOOKS_H
#define DCONN_LIB_HOOKS_H

#include "lib/core/instance.h"

extern const struct instance_hooks instance_hooks;

#endif
