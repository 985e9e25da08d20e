#include "agent/core/mesh.h"

#include "agent/core/report.h"
#include "config/backend_options.h"
#include "util/backend_list.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

/* Wire-up takes less, so a larger sideband message is relayed data. */
#define RELAYED_SIZE 2048

struct deferred {
	STAILQ_ENTRY(deferred) in_order;
	struct agent *agent;
	void (*run)(void *argument);
	void *argument;
};

struct outgoing {
	struct agent *agent;
	dconn_node node;
	bool may_drop; /* it is sent again every round */
	struct writer message;
};

struct mesh {
	_Atomic(struct dconn *) dc; /* set once */

	/* The main thread's. */
	bool is_settled;
	STAILQ_HEAD(, deferred) deferred;
	struct ending failure;
	uint64_t pong_ms; /* when relayed data last had us send one */
};

void mesh_init(struct agent *agent)
{
	agent->mesh = NEW(struct mesh, .is_settled = false);
	STAILQ_INIT(&agent->mesh->deferred);
}

/* The callbacks of libdconn, on its thread. */

static void send_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	struct agent *agent = context;
	struct writer body = { 0 };

	write_raw(&body, data, size);
	rpc_notify(&agent->rpc, OWN_AGENT(to), TOPIC_SIDEBAND, &body);
}

static void on_message(void *agent, dconn_node from, const void *data, size_t size)
{
	struct rpc_message message;

	if (!rpc_message_read(&message, (struct bytes){ data, size }))
		return;
	message.from.address = DIRECT_AGENT(from);
	agent_receive(agent, &message, false);
}

/* The error manager knows whether the node has merely ended, and whether anything waits. */
static void tell_unreachable(void *agent, dconn_node node, const char *why)
{
	log_info("node %u cannot be reached (%s)", node, why);
	report_fact(agent, &(struct fact){ FACT_UNREACHABLE, .subject = node, .why = why });
}

static void warn_of_fallback(void *context, dconn_node node, const char *backend, const char *why)
{
	struct agent *agent = context;
	const char *host = job_host(&agent->job);
	char instead[128];

	report_fallback(agent, node);
	if (strcmp(backend, BACKEND_RELAY) == 0)
		text_format(instead, sizeof(instead), "relaying through %s",
			    agent->job.simulated ? "dconn run" : "srun");
	else
		text_format(instead, sizeof(instead), "using %s", backend);
	if (node == agent->job.auth.node)
		report_warning(
			agent,
			"a backend will not start on %s (%s); %s. Mend that, or leave it out "
			"of DCONN_BACKEND.",
			host, why, instead);
	else
		report_warning(agent,
			       "%s and %s cannot connect (%s); %s. Is a firewall blocking "
			       "SrunPortRange, or is a device down?",
			       host, agent->job.layout.hosts[node], why, instead);
}

static void on_connected(void *context, dconn_node node)
{
	struct agent *agent = context;

	log_debug("connected to %s", agent->job.layout.hosts[node]);
	if (node < agent->job.auth.node)
		report_mark(agent, MOMENT_CONNECTED, 0);
}

static void run_deferred(void *argument)
{
	struct deferred *deferred = argument;
	struct mesh *mesh = deferred->agent->mesh;

	if (mesh->is_settled) {
		deferred->run(deferred->argument);
		free(deferred);
	} else {
		STAILQ_INSERT_TAIL(&mesh->deferred, deferred, in_order);
	}
}

void mesh_defer(struct agent *agent, void (*run)(void *argument), void *argument)
{
	agent_post(agent, run_deferred,
		   NEW(struct deferred, .agent = agent, .run = run, .argument = argument), 0);
}

static void settle(struct mesh *mesh)
{
	mesh->is_settled = true;
	for (struct deferred *deferred = STAILQ_FIRST(&mesh->deferred), *next; deferred;
	     deferred = next) {
		next = STAILQ_NEXT(deferred, in_order);
		run_deferred(deferred);
	}
	STAILQ_INIT(&mesh->deferred);
}

void mesh_fail(struct agent *agent, const struct ending *why)
{
	agent->mesh->failure = *why;
	settle(agent->mesh);
}

/* With fallback, a node that lacks the interface uses another. False if the mesh has failed. */
static bool choose_address(struct agent *agent, struct own_address *own,
			   const struct in6_addr *local_ip)
{
	const char *host = job_host(&agent->job);
	struct dconn_error why;

	*own = (struct own_address){ .address = ip_text(local_ip) };
	if (agent->job.simulated ||
	    own_address_choose(own, &agent->settings, agent->job.node_address, local_ip, &why))
		return true;
	if (agent->settings.fallback) {
		report_warning(
			agent,
			"%s has no such interface (%s); using any that connects. Correct the "
			"setting, or bring the interface up.",
			host, why.text);
		return true;
	}
	const struct ending ending = ending_of("Correct the setting, or bring the interface up.",
					       "%s has no such interface (%s)", host, why.text);

	mesh_fail(agent, &ending);
	return false;
}

static dconn_status configure(const struct agent *agent, struct dconn_options *options,
			      const struct own_address *own)
{
	const dconn_status status = backend_options_set(options, &agent->settings, own);

	dconn_options_on_sideband(options, send_sideband);
	dconn_options_on_message(options, on_message);
	dconn_options_on_unreachable(options, tell_unreachable);
	dconn_options_on_fallback(options, warn_of_fallback);
	dconn_options_on_connected(options, on_connected);
	return status != DCONN_OK ? status
				  : dconn_options_set_ports(options, agent->job.ports.first,
							    agent->job.ports.last);
}

void mesh_open(struct agent *agent, const uint8_t secret[DCONN_SECRET_SIZE],
	       struct in6_addr local_ip)
{
	struct dconn_options *options;
	struct dconn_error error = { "" };
	struct dconn *dc = NULL;
	struct own_address own;
	dconn_status status;

	if (agent->job.layout.node_count == 1)
		settle(agent->mesh);
	if (agent->job.layout.node_count == 1 || !choose_address(agent, &own, &local_ip))
		return;
	options = must(dconn_options_create(agent->job.auth.node, agent->job.layout.node_count,
					    secret, agent));
	status = configure(agent, options, &own);
	if (status == DCONN_OK)
		status = dconn_open(options, &dc, &error);
	dconn_options_destroy(options);
	if (status != DCONN_OK) {
		struct ending ending =
			ending_of("Mend that, or name another in DCONN_BACKEND.",
				  "%s has no usable backend (%s)", job_host(&agent->job),
				  error.text[0] ? error.text : dconn_status_text(status));

		mesh_fail(agent, &ending);
		return;
	}
	report_on_mesh(agent, dc);
	report_mark(agent, MOMENT_OPENED, 0);
	agent->mesh->dc = dc;
	settle(agent->mesh);
}

struct dconn *mesh_if_open(const struct agent *agent)
{
	return agent->mesh->dc;
}

struct dconn *mesh_need(struct agent *agent)
{
	if (!agent->mesh->dc)
		agent_fault(agent, &agent->mesh->failure);
	return agent->mesh->dc;
}

/* With no backend we cannot answer. Whether that matters, the error manager knows. */
void mesh_on_sideband(struct agent *agent, struct rpc_sender from, struct reader *body)
{
	struct mesh *mesh = agent->mesh;

	if (body->rest.size >= RELAYED_SIZE && clock_ms() - mesh->pong_ms >= LIMIT_PONG_MS) {
		mesh->pong_ms = clock_ms(); /* the head's ping may be queued far behind */
		rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_PING, NULL);
	}
	if (mesh->dc)
		dconn_sideband_input(mesh->dc, body->rest.data, body->rest.size);
	else
		tell_unreachable(agent, from.address.node, mesh->failure.cause);
}

/*
 * An unreachable peer is the error manager's to judge. What waits for room in a full queue is
 * bounded by the open requests, and may be overtaken.
 */
static void send_now(void *argument)
{
	struct outgoing *outgoing = argument;
	struct agent *agent = outgoing->agent;
	struct dconn *dc = mesh_need(agent);
	const struct bytes bytes = must_write(&outgoing->message);
	const dconn_status status =
		dc ? dconn_send(dc, outgoing->node, bytes.data, bytes.size) : DCONN_EUNREACH;

	if (status == DCONN_EFULL && !outgoing->may_drop) {
		agent_post(agent, send_now, outgoing, LIMIT_FULL_QUEUE_MS);
		return;
	}
	if (status != DCONN_OK && status != DCONN_EUNREACH && status != DCONN_EFULL) {
		const struct ending ending = ending_of(
			"", "%s cannot send to %s (%s)", job_host(&agent->job),
			agent->job.layout.hosts[outgoing->node], dconn_status_text(status));

		agent_fault(agent, &ending);
	}
	writer_free(&outgoing->message);
	free(outgoing);
}

void mesh_send(struct agent *agent, const struct rpc_message *message)
{
	struct outgoing *outgoing = NEW(struct outgoing, agent, message->to.node,
					.may_drop = strcmp(message->topic, TOPIC_TO_LEADER) == 0);

	rpc_message_write(message, &outgoing->message);
	if (mesh_if_open(agent))
		send_now(outgoing);
	else
		mesh_defer(agent, send_now, outgoing);
}
