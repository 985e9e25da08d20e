/* The public calls that register a region and grant access to it, and the end of all regions. */
#ifndef DCONN_LIB_RMA_REGISTRATION_H
#define DCONN_LIB_RMA_REGISTRATION_H

#include "lib/rma/state.h"

/* Withdraws the windows that peers share. While the routes are still open. */
void regions_withdraw(struct memory *memory);
/* Frees every region. After the routes are closed. */
void regions_destroy(struct memory *memory);

#endif
