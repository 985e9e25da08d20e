/* The contracts of failure handling. It is told what really happens, and what the product does. */
#ifndef DCONN_SIM_STEP_ORACLE_H
#define DCONN_SIM_STEP_ORACLE_H

#include "step/cluster.h"

enum death {
	DEATH_CRASH, /* of a rank */
	DEATH_EXIT,  /* of a rank, with 0, before PMIx_Init or without PMIx_Finalize */
	DEATH_ABORT,
	DEATH_AGENT,
	DEATH_SILENCE, /* of a node */
	DEATHS,
};

/* What really happens. */

/* A pause or a cut that a healthy job survives, or with now() a reset. */
void oracle_on_disturbance(sim_time until);
void oracle_on_absent_head(sim_time until);
/* Before it takes effect. A node's death names any of its ranks. */
void oracle_on_death(enum death death, const struct rank *rank);
/* The node is silenced for good. Where all nodes are watched, that must be found in time. */
void oracle_expect_loss(struct host *host);
/* Its agent has left, since its tasks have ended. */
void oracle_on_exit(const struct host *host);
/* Slurm has found the node dead, and kills the step. */
void oracle_on_node_failure(void);

/* What the product does. */

void oracle_on_head_signal(int signal_number);
void oracle_on_monitor_kill(const struct host *host, bool is_decided);
/* Its agent cannot reach the head, and asks its monitor to end the step. */
void oracle_on_giving_up(const struct host *host);
void oracle_on_agent_kill(const struct host *host);
void oracle_on_loss(const struct host *host, bool is_node, uint32_t id);
void oracle_on_head_exit(int status);

/* Whether one of these ranks has failed, or is on a node that has, or the step has been ended. */
bool oracle_may_fail(uint64_t ranks);
/* Whether the head has heard that the node's agent is up. Until then, it takes the node as late. */
bool oracle_head_has_met(const struct host *host);
/* Every rank that can be reached must have ended: while the head is absent, and at last. */
void oracle_check_takeover(void);
void oracle_check_end(void);

#endif
