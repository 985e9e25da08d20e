/*
 * An agent: one node's part in a step's control plane and data exchange. It has no PMIx server and
 * no processes of its own, so a simulation can run many. Each part keeps its state, and its lock,
 * behind one field here.
 *
 * Three threads meet in it. The main thread runs `events`, and talks to the head and the monitor.
 * libpmix's thread brings the ranks' calls, and sends from inside them. libdconn's thread brings
 * what the peers send.
 *
 * An agent frees nothing at its end, since under Slurm it is killed with the last task.
 */
#ifndef DCONN_AGENT_CORE_AGENT_H
#define DCONN_AGENT_CORE_AGENT_H

#include <pmix_common.h>

#include "config/limits.h"
#include "job/job.h"
#include "job/local.h"
#include "rpc/rpc.h"
#include "rpc/topics.h"
#include "rpc/transport.h"
#include "util/must.h"

struct agent;

/* If the message is a request, it replies, now or later. `body` lasts for the call. */
typedef void agent_service_fn(struct agent *agent, struct rpc_sender from, struct reader *body);

struct agent_service {
	const char *topic;
	agent_service_fn *serve;
	agent_service_fn *cancel; /* for a service that holds requests; else NULL */
	bool any_thread;          /* else it is called on the main thread */
};

/* What an agent runs on: a process with its PMIx server and tasks, or a simulation. */
struct agent_host {
	const struct rpc_transport *transport;
	const struct agent_service *services; /* the last has no topic */
	void (*tell_monitor)(struct agent *agent, const struct note *note); /* any thread */

	/* The rest: main thread. */
	void (*renew_credential)(struct agent *agent); /* may be NULL */
	void (*signal_tasks)(struct agent *agent, int signal_number);
	/* Tells the ranks that the step goes on without that one. */
	void (*on_loss)(struct agent *agent, bool is_node, uint32_t id);
};

struct agent {
	/* Fixed before the tasks run. */
	const struct agent_host *host;
	struct job job;
	struct settings settings;
	struct event_base *events;
	int handover_fd;
	uint32_t step;      /* our number in the family */
	pmix_proc_t parent; /* the rank that spawned this step; with no namespace if none did */

	struct rpc rpc;
	void (*on_fault)(struct agent *agent, const struct ending *ending); /* main thread */
	struct report *report;
	struct mesh *mesh;
	struct uplink *uplink;
	struct other_steps *other_steps;
	struct ranks *ranks;
	struct late_ranks *late_ranks;
	struct losses *losses;
	struct takeover *takeover;
	struct waits *waits;
	struct kvs *kvs;
	struct dmodex *dmodex;
	struct fences *fences;
};

/* All of these: any thread. */

/* Runs a function on the main thread, `delay_ms` from now. Those with no delay keep their order. */
void agent_post(struct agent *agent, void (*run)(void *argument), void *argument,
		unsigned delay_ms);
/* Reports that the step cannot go on. The error manager then ends it. */
void agent_fault(struct agent *agent, const struct ending *ending);
/* Hands a message to its request or its service. */
void agent_receive(struct agent *agent, const struct rpc_message *message, bool is_main_thread);
pmix_status_t pmix_status_of(enum rpc_status status);

static inline uint32_t agent_lost_after_ms(const struct agent *agent)
{
	return agent->settings.lost_after * 1000;
}

#endif
