#include "cmd/bench/pairs/dial.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cmd/bench/world.h"
#include "cmd/check/rights.h"
#include "config/backend_options.h"
#include "util/clock.h"

#define CONNECT_SECONDS 5
#define LIMIT_MS 60000
#define BUSY_PAUSE_MS 5
#define IDLE_PAUSE_MS 200

static struct {
	const struct roll *roll;
	pthread_mutex_t lock; /* for the rest, which libdconn's thread writes */
	struct writer letters;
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
	write_u32(&trial.letters, to);
	write_bytes(&trial.letters, (struct bytes){ data, size });
	pthread_mutex_unlock(&trial.lock);
}

static void settle(void *context, dconn_node peer, const char *why)
{
	dconn_node target;

	pthread_mutex_lock(&trial.lock);
	for (unsigned i = 0; dial_target(trial.roll->count, trial.roll->self, i, &target); i++) {
		if (target == peer && trial.pending[i]) {
			trial.pending[i] = false;
			error_set(&trial.results->dials[i], "%s", why);
		}
	}
	pthread_mutex_unlock(&trial.lock);
}

/* The other end sends back what it gets, so data has gone both ways. */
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
	const struct roll *roll = trial.roll;
	struct dconn_options *options =
		must(dconn_options_create(roll->self, roll->count, roll->secret, dc));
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
	world_check(dconn_options_set_ports(options, roll->ports.first, roll->ports.last),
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

	world_part_of(trial.roll->ranks[node], &part);
	reader = reader_of(writer_bytes(&part));
	started = read_u8(&reader);
	writer_free(&part);
	return started;
}

static void start_dials(struct dconn *dc)
{
	const struct roll *roll = trial.roll;
	struct writer own = { 0 };
	dconn_node target;

	write_u8(&own, dc != NULL);
	world_exchange(&own);
	for (unsigned i = 0;
	     roll->self != DCONN_NO_NODE && dial_target(roll->count, roll->self, i, &target); i++) {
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

static void post_letters(bool is_late)
{
	struct writer own = { 0 };
	bool is_waiting = false;
	struct bytes letters;

	pthread_mutex_lock(&trial.lock);
	for (unsigned i = 0; i < MOST_DIALS; i++) {
		trial.pending[i] &= !is_late;
		is_waiting |= trial.pending[i];
	}
	letters = writer_bytes(&trial.letters);
	write_u8(&own, is_waiting);
	write_raw(&own, letters.data, letters.size);
	writer_free(&trial.letters);
	pthread_mutex_unlock(&trial.lock);
	world_exchange(&own);
}

/* Returns whether any node still waits, and sets how long to pause before the next round. */
static bool take_letters(struct dconn *dc, int *pause_ms)
{
	bool any_waits = false;

	*pause_ms = IDLE_PAUSE_MS;
	for (dconn_node node = 0; node < trial.roll->count; node++) {
		struct writer part = { 0 };
		struct reader reader;

		world_part_of(trial.roll->ranks[node], &part);
		reader = reader_of(writer_bytes(&part));
		any_waits |= read_u8(&reader);
		while (reader.rest.size && !reader.failed) {
			const dconn_node to = read_u32(&reader);
			const struct bytes letter = read_bytes(&reader);

			if (dc && to == trial.roll->self)
				dconn_sideband_input(dc, letter.data, letter.size);
			*pause_ms = BUSY_PAUSE_MS;
		}
		writer_free(&part);
	}
	return any_waits;
}

void dial_all(const struct roll *roll, const struct backend_trial *backend,
	      struct dial_results *results)
{
	struct dconn *dc = NULL;
	int pause_ms = BUSY_PAUSE_MS;
	uint64_t deadline_ms;

	*results = (struct dial_results){ 0 };
	trial.roll = roll;
	trial.results = results;
	if (roll->self != DCONN_NO_NODE)
		open_backend(backend, &dc);
	start_dials(dc);
	deadline_ms = clock_ms() + LIMIT_MS;
	do {
		poll(NULL, 0, pause_ms);
		post_letters(clock_ms() > deadline_ms);
	} while (take_letters(dc, &pause_ms));
	dconn_close(dc);
	writer_free(&trial.letters);
}
