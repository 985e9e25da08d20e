/* One call of the public API: an access for each of its handles, and one `done` for them all. */
#ifndef DCONN_LIB_MEMORY_TRANSFER_H
#define DCONN_LIB_MEMORY_TRANSFER_H

#include "lib/memory/state.h"

void transfer_on_access_ended(struct transfer *transfer);
/* Calls `done` for the transfers that have ended, and frees them. Unlocked. */
void transfers_announce(struct memory *memory);

#endif
