/* What a launcher checks of its user's settings, before it asks for anything. */
#ifndef DCONN_HEAD_PREFLIGHT_H
#define DCONN_HEAD_PREFLIGHT_H

#include "config/settings.h"
#include "head/core/launch.h"

/* Prints the warnings, unless the step was spawned: its parent has done that. */
bool preflight(struct settings *settings, struct lineage lineage, struct dconn_error *error);

#endif
