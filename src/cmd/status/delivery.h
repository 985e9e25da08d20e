/*
 * Takes an invitation to a step's monitors: through slurmd, or straight to a dconn run's socket.
 * Slurm's library is the one that its own commands use, and is loaded only when it is needed. So
 * dconn links none, and still works when Slurm is absent or was upgraded.
 */
#ifndef DCONN_CMD_STATUS_DELIVERY_H
#define DCONN_CMD_STATUS_DELIVERY_H

#include "cmd/status/steps.h"
#include "rpc/invitation.h"

/* For deliver(). */
#define EVERY_NODE UINT32_MAX

/* They serve as exit statuses. */
enum delivery_result {
	DELIVERED,
	NOBODY_LISTENS,
	NOT_DELIVERED,
};

/* Before a delivery to a step of Slurm's. `ports` is SrunPortRange, which firewalls leave open. */
bool delivery_load_slurm(uint64_t deadline_ms, struct port_range *ports, struct dconn_error *error);
/*
 * To the node that lies `percent` of the way along the step's list, or to EVERY_NODE. It fills in
 * our address. Call it in a child process: a dead node blocks it, and Slurm may exit on an error.
 */
enum delivery_result deliver(const struct step *step, uint32_t percent,
			     struct invitation invitation);

#endif
