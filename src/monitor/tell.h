#ifndef DCONN_MONITOR_TELL_H
#define DCONN_MONITOR_TELL_H

#include "job/auth.h"
#include "rpc/sideband.h"

/*
 * Says one word to the head, on a connection of its own, and frees `body`. Blocks, for some
 * seconds at most. True once the word is sent or, for an ending, once the head has heard it.
 */
bool tell_head(const struct auth *auth, enum sideband_type type, struct writer *body);

#endif
