#ifndef DCONN_WARDEN_TELL_H
#define DCONN_WARDEN_TELL_H

#include "step/pass.h"
#include "step/sideband.h"

/*
 * Says one word to the head, on a connection of its own, and frees `body`. Blocks, for some
 * seconds at most. True once the word is sent or, for an ending, once the head has heard it.
 */
bool tell_head(const struct pass *pass, enum sideband_type type, struct writer *body);

#endif
