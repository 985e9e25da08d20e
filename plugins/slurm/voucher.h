/* A voucher is a credential of the cluster's own AuthType, with the claim as its payload. */
#ifndef DCONN_SLURM_VOUCHER_H
#define DCONN_SLURM_VOUCHER_H

#include <dconn/dconn.h>

#include "util/wire.h"

/* In slurmstepd. */
bool voucher_create(const char *claim, struct writer *voucher);
/* In srun. Whether a node's daemon, or this same user, made it for this claim. */
bool voucher_check(struct bytes voucher, const char *claim, struct dconn_error *why_not);

#endif
