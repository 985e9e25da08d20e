#include "cmd/bench/pairs/dial.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cmd/bench/common/world.h"
#include "cmd/check/rights.h"
#include "config/backend_options.h"
#include "util/clock.h"

#define CONNECT_SECONDS 5
#define LIMIT_MS 60000
#define BUSY_PAUSE_MS 5
#define IDLE_PAUSE_MS 200

static struct {
	const struct node_table *nodes;
	pthread_mutex_t lock; /* for the rest, which libdconn's thread writes */
	struct writer messages;
	struct dial_results *results;
	bool pending[MOST_DIALS];
} trial = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Of two nodes that are opposite in the ring, only the lower dials. */
bool dial_target(uint32_t count, dconn_node node, unsigned index, dconn_node *target)
{
	const uint64_t distance = count <= ALL_PAIRS_UP_TO ? index + 1 : UINT64_C(1) << index;

	*target = (dconn_node)((node + distance) % count);
	return 2 * distance < count || (2 * distance == count && node < *target);
}

static void on_sideband(void *context, dconn_node to, const void *data, size_t size)
{
	pthread_mutex_lock(&trial.lock);
	write_u32(&trial.messages, to);
	write_bytes(&trial.messages, (struct bytes){ data, size });
	pthread_mutex_unlock(&trial.lock);
}

static void settle(void *context, dconn_node peer, const char *why)
{
	dconn_node target;

	pthread_mutex_lock(&trial.lock);
	for (unsigned i = 0; dial_target(trial.nodes->count, trial.nodes->self, i, &target); i++) {
		if (target == peer && trial.pending[i]) {
			trial.pending[i] = false;
			error_set(&trial.results->dials[i], "%s", why);
		}
	}
	pthread_mutex_unlock(&trial.lock);
}

/* The other end answers with an empty message, so data has gone both ways. */
static void on_message(void *context, dconn_node from, const void *data, size_t size)
{
	struct dconn *const *dc = context;

	if (size)
		dconn_send(*dc, from, NULL, 0);
	else
		settle(context, from, "");
}

static void open_backend(const struct backend_trial *backend, struct dconn **dc)
{
	const struct node_table *nodes = trial.nodes;
	struct dconn_options *options =
		must(dconn_options_create(nodes->self, nodes->count, nodes->secret, dc));
	struct settings settings = world.settings;
	struct own_address own = OWN_ADDRESS_LOOPBACK;

	/* Each node has already reported an interface that it lacks. */
	if (!world.simulated)
		own_address_of_task(&own, &settings, NULL);
	backend_trial_apply(backend, &settings);
	settings.connect_timeout = MIN(settings.connect_timeout, CONNECT_SECONDS);
	dconn_options_on_sideband(options, on_sideband);
	dconn_options_on_message(options, on_message);
	dconn_options_on_unreachable(options, settle);
	world_check(backend_options_set(options, &settings, &own), "apply the settings");
	world_check(dconn_options_set_ports(options, nodes->ports.first, nodes->ports.last),
		    "apply SrunPortRange");
	if (rights_drop_for(backend->name, &trial.results->start))
		dconn_open(options, dc, &trial.results->start);
	dconn_options_destroy(options);
}

static bool has_started(dconn_node node)
{
	struct writer part = { 0 };
	struct reader reader;
	bool started;

	world_part_of(trial.nodes->ranks[node], &part);
	reader = reader_of(writer_bytes(&part));
	started = read_u8(&reader);
	writer_free(&part);
	return started;
}

static void start_dials(struct dconn *dc)
{
	const struct node_table *nodes = trial.nodes;
	struct writer own = { 0 };
	dconn_node target;

	write_u8(&own, dc != NULL);
	world_exchange(&own);
	for (unsigned i = 0;
	     nodes->self != DCONN_NO_NODE && dial_target(nodes->count, nodes->self, i, &target);
	     i++) {
		trial.results->skipped[i] = !dc || !has_started(target);
		if (trial.results->skipped[i])
			continue;
		pthread_mutex_lock(&trial.lock);
		trial.pending[i] = true;
		error_set(&trial.results->dials[i], "no answer");
		pthread_mutex_unlock(&trial.lock);
		world_check(dconn_send(dc, target, "?", 1), "send");
	}
}

static void send_messages(bool is_late)
{
	struct writer own = { 0 };
	bool is_waiting = false;
	struct bytes messages;

	pthread_mutex_lock(&trial.lock);
	for (unsigned i = 0; i < MOST_DIALS; i++) {
		trial.pending[i] &= !is_late;
		is_waiting |= trial.pending[i];
	}
	messages = writer_bytes(&trial.messages);
	write_u8(&own, is_waiting);
	write_raw(&own, messages.data, messages.size);
	writer_free(&trial.messages);
	pthread_mutex_unlock(&trial.lock);
	world_exchange(&own);
}

/* Returns whether any node still waits, and sets how long to pause before the next round. */
static bool take_messages(struct dconn *dc, int *pause_ms)
{
	bool any_waits = false;

	*pause_ms = IDLE_PAUSE_MS;
	for (dconn_node node = 0; node < trial.nodes->count; node++) {
		struct writer part = { 0 };
		struct reader reader;

		world_part_of(trial.nodes->ranks[node], &part);
		reader = reader_of(writer_bytes(&part));
		any_waits |= read_u8(&reader);
		while (reader.rest.size && !reader.failed) {
			const dconn_node to = read_u32(&reader);
			const struct bytes message = read_bytes(&reader);

			if (dc && to == trial.nodes->self)
				dconn_sideband_input(dc, message.data, message.size);
			*pause_ms = BUSY_PAUSE_MS;
		}
		writer_free(&part);
	}
	return any_waits;
}

void dial_all(const struct node_table *nodes, const struct backend_trial *backend,
	      struct dial_results *results)
{
	struct dconn *dc = NULL;
	int pause_ms = BUSY_PAUSE_MS;
	uint64_t deadline_ms;

	*results = (struct dial_results){ 0 };
	trial.nodes = nodes;
	trial.results = results;
	if (nodes->self != DCONN_NO_NODE)
		open_backend(backend, &dc);
	start_dials(dc);
	deadline_ms = clock_ms() + LIMIT_MS;
	do {
		poll(NULL, 0, pause_ms);
		send_messages(clock_ms() > deadline_ms);
	} while (take_messages(dc, &pause_ms));
	dconn_close(dc);
	writer_free(&trial.messages);
}
