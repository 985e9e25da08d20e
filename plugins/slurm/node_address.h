/* This node's NodeAddr, in slurmstepd. */
#ifndef DCONN_SLURM_NODE_ADDRESS_H
#define DCONN_SLURM_NODE_ADDRESS_H

#include "compat/releases.h"

/*
 * False if Slurm has none, if it is a loopback address, or if the resolver has not answered within
 * a tenth of a second.
 */
bool node_address_find(const stepd_step_rec_t *step, struct in6_addr *ip);

#endif
