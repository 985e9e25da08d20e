#include "agent/core/mesh.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "agent/coll/fence.h"
#include "agent/core/agent.h"
#include "agent/core/timings.h"
#include "agent/core/uplink.h"
#include "agent/core/warning.h"
#include "agent/data/dmodex.h"
#include "config/backend_options.h"
#include "util/backend_list.h"
#include "util/text.h"

#define FULL_QUEUE_RETRY_MS 5
/* libpmix's client stops waiting for the answer to PMIx_Finalize after 2 s. */
#define FLUSH_MS 1500

struct delayed {
	dconn_node node;
	struct writer message;
};

static struct {
	_Atomic(struct dconn *) dc; /* set once */
	pthread_mutex_t lock;       /* for the rest */
	pthread_cond_t settled;
	bool failed, announced;
	struct ending failure;
} mesh = { .lock = PTHREAD_MUTEX_INITIALIZER, .settled = PTHREAD_COND_INITIALIZER };

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	struct writer body = { 0 };

	write_u32(&body, to);
	write_raw(&body, data, size);
	uplink_send(SIDEBAND_ROUTE, &body);
}

static void on_message(void *context, dconn_node from, const void *data, size_t size)
{
	struct reader message = reader_of((struct bytes){ data, size });
	uint8_t type = read_u8(&message);

	if (type == MESH_FETCH)
		fetch_on_request(from, &message);
	else if (type == MESH_FETCHED)
		fetch_on_answer(&message);
}

/* The head decides: it knows whether the node has merely ended, and whether anything waits. */
static void tell_unreachable(void *context, dconn_node node, const char *why)
{
	struct writer body = { 0 };

	write_u32(&body, node);
	write_text(&body, why);
	uplink_send(SIDEBAND_UNREACHABLE, &body);
}

static void warn_of_fallback(void *context, dconn_node node, const char *backend, const char *why)
{
	const char *host = job_host(&agent.job);
	char instead[128];

	if (strcmp(backend, BACKEND_RELAY) == 0)
		text_format(instead, sizeof(instead), "relaying through %s",
			    agent.job.simulated ? "dconn run" : "srun");
	else
		text_format(instead, sizeof(instead), "using %s", backend);
	if (node == agent.job.auth.node)
		warning_raise("a backend will not start on %s (%s); %s. Mend that, or leave it out "
			      "of DCONN_BACKEND.",
			      host, why, instead);
	else
		warning_raise("%s and %s cannot connect (%s); %s. Is a firewall blocking "
			      "SrunPortRange, or is a device down?",
			      host, agent.job.layout.hosts[node], why, instead);
}

static void on_connected(void *context, dconn_node node)
{
	if (node < agent.job.auth.node)
		timings_mark(MOMENT_CONNECTED);
}

static void settle(struct dconn *dc, const struct ending *failure)
{
	pthread_mutex_lock(&mesh.lock);
	atomic_store(&mesh.dc, dc);
	mesh.failed = failure != NULL;
	if (failure)
		mesh.failure = *failure;
	pthread_cond_broadcast(&mesh.settled);
	pthread_mutex_unlock(&mesh.lock);
}

void mesh_fail(const struct ending *why)
{
	settle(NULL, why);
}

const char *mesh_node_address(void)
{
	static struct own_address own;
	static bool is_chosen;

	if (!is_chosen && agent.settings.interfaces[0] && !agent.job.simulated)
		own_address_choose(&own, &agent.settings, agent.job.node_address, NULL, NULL);
	is_chosen = true;
	return own.is_only ? own.address.text : agent.job.node_address;
}

/* A node that lacks the interface is as one whose backend will not start. False if that is final.
 */
static bool choose_address(struct own_address *own, const struct in6_addr *local_ip)
{
	const char *host = job_host(&agent.job);
	struct dconn_error why;

	*own = (struct own_address){ .address = ip_text(local_ip) };
	if (agent.job.simulated ||
	    own_address_choose(own, &agent.settings, agent.job.node_address, local_ip, &why))
		return true;
	if (agent.settings.fallback) {
		warning_raise("%s has no such interface (%s); using any that connects. Correct the "
			      "setting, or bring the interface up.",
			      host, why.text);
		return true;
	}
	const struct ending ending = ending_of("Correct the setting, or bring the interface up.",
					       "%s has no such interface (%s)", host, why.text);

	mesh_fail(&ending);
	return false;
}

static dconn_status configure(struct dconn_options *options, const struct own_address *own)
{
	const dconn_status status = backend_options_set(options, &agent.settings, own);

	dconn_options_on_sideband(options, on_sideband);
	dconn_options_on_message(options, on_message);
	dconn_options_on_unreachable(options, tell_unreachable);
	dconn_options_on_fallback(options, warn_of_fallback);
	dconn_options_on_connected(options, on_connected);
	return status != DCONN_OK ? status
				  : dconn_options_set_ports(options, agent.job.ports.first,
							    agent.job.ports.last);
}

void mesh_open(const uint8_t secret[DCONN_SECRET_SIZE], const struct in6_addr *local_ip)
{
	struct dconn_options *options;
	struct dconn_error error = { "" };
	struct dconn *dc = NULL;
	struct own_address own;
	dconn_status status;

	if (agent.job.layout.node_count == 1 || !choose_address(&own, local_ip))
		return;
	options = must(dconn_options_create(agent.job.auth.node, agent.job.layout.node_count,
					    secret, NULL));
	status = configure(options, &own);
	if (status == DCONN_OK)
		status = dconn_open(options, &dc, &error);
	dconn_options_destroy(options);
	if (status != DCONN_OK) {
		struct ending ending =
			ending_of("Mend that, or name another in DCONN_BACKEND.",
				  "%s has no usable backend (%s)", job_host(&agent.job),
				  error.text[0] ? error.text : dconn_status_text(status));

		mesh_fail(&ending);
		return;
	}
	timings_mark(MOMENT_OPENED);
	fence_connect_early(dc);
	settle(dc, NULL);
}

struct dconn *mesh_if_open(void)
{
	return atomic_load(&mesh.dc);
}

struct dconn *mesh_await(void)
{
	struct dconn *dc = mesh_if_open();

	if (dc)
		return dc;
	pthread_mutex_lock(&mesh.lock);
	while (!(dc = atomic_load(&mesh.dc)) && !mesh.failed)
		pthread_cond_wait(&mesh.settled, &mesh.lock);
	if (!dc && !mesh.announced)
		uplink_end_step(&mesh.failure);
	mesh.announced = true;
	pthread_mutex_unlock(&mesh.lock);
	return dc;
}

/* With no backend we cannot answer. Whether that matters, the head knows. */
void mesh_on_sideband(dconn_node from, struct bytes bytes)
{
	struct dconn *dc = mesh_if_open();

	if (dc)
		dconn_sideband_input(dc, bytes.data, bytes.size);
	else
		tell_unreachable(NULL, from, mesh.failure.cause);
}

void mesh_on_node_gone(dconn_node node)
{
	struct dconn *dc = mesh_if_open();

	if (dc)
		dconn_peer_gone(dc, node);
}

static void send_again(void *argument)
{
	struct delayed *delayed = argument;

	mesh_send(delayed->node, &delayed->message);
	free(delayed);
}

/* An unreachable peer is the head's to judge. */
void mesh_send(dconn_node node, struct writer *message)
{
	struct dconn *dc = mesh_await();
	struct bytes bytes = must_write(message);
	dconn_status status = dc ? dconn_send(dc, node, bytes.data, bytes.size) : DCONN_EUNREACH;

	if (status == DCONN_EFULL) {
		struct delayed *delayed = must(malloc(sizeof(*delayed)));

		*delayed = (struct delayed){ node, *message };
		agent_post(send_again, delayed, FULL_QUEUE_RETRY_MS);
		return;
	}
	writer_free(message);
	if (status != DCONN_OK && status != DCONN_EUNREACH) {
		struct ending ending =
			ending_of("", "%s cannot send to %s (%s)", job_host(&agent.job),
				  agent.job.layout.hosts[node], dconn_status_text(status));

		uplink_end_step(&ending);
	}
}

void mesh_flush(dconn_done_fn *done, void *context)
{
	struct dconn *dc = mesh_if_open();
	dconn_status status = dc ? dconn_flush(dc, FLUSH_MS, done, context) : DCONN_EUNREACH;

	if (status != DCONN_OK)
		done(context, status);
}

uint32_t mesh_count_new_connections(const char **backend)
{
	static const char **counted; /* by node: the backend that it was counted under */
	struct dconn *dc = mesh_if_open();
	uint32_t count = 0;

	if (!counted)
		counted = must(calloc(agent.job.layout.node_count, sizeof(*counted)));
	for (dconn_node node = 0; dc && node < agent.job.auth.node; node++) {
		const char *used = dconn_peer_backend(dc, node);

		if (used != counted[node] && (!count || used == *backend)) {
			*backend = counted[node] = used;
			count++;
		}
	}
	return count;
}
