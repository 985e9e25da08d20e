/* The sideband: reliable, and in order for each pair. Faults only delay it. */
#ifndef DCONN_SIM_NETWORK_SIDEBAND_H
#define DCONN_SIM_NETWORK_SIDEBAND_H

#include "node.h"

void sideband_send(struct node *from, struct node *to, const uint8_t *data, size_t size);

#endif
