/* Proves to the head who a node is: a token of the cluster's AuthType, with a claim as payload. */
#ifndef DCONN_SLURM_CREDENTIAL_H
#define DCONN_SLURM_CREDENTIAL_H

#include <dconn/dconn.h>

#include "util/wire.h"

/* In slurmstepd. */
bool credential_create(const char *claim, struct writer *credential);
/* In srun. Whether a node's daemon, or this same user, made it for this claim. */
bool credential_check(struct bytes credential, const char *claim, struct dconn_error *why_not);

#endif
