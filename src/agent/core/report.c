#include "agent/core/report.h"

#include <stdarg.h>
#include <stdatomic.h>

#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

/* The first of its kind, which is its format. */
struct warning {
	STAILQ_ENTRY(warning) in_order;
	const char *format;
	bool is_sent;
	char text[1024];
};

struct report {
	pthread_mutex_t lock; /* for the next three */
	STAILQ_HEAD(, warning) warnings;
	bool is_released;
	struct client_kinds clients;
	atomic_bool has_logged_ending;
	_Atomic uint64_t marks_us[MOMENTS];
	struct event *batch; /* sends the timings; NULL if nobody wants them */
	uint64_t to_wall_us; /* read once, so that a mark is the same in each message */

	/* The main thread's. */
	struct dconn *dc;
	const char **counted; /* by node: the backend under which its connection was reported */
};

static void on_batch(evutil_socket_t fd, short what, void *agent)
{
	report_timings(agent);
}

void report_init(struct agent *agent)
{
	const struct settings *settings = &agent->settings;

	agent->report = NEW(struct report, .lock = PTHREAD_MUTEX_INITIALIZER);
	STAILQ_INIT(&agent->report->warnings);
	if (!settings->report && !settings->trace[0] && !settings->record)
		return;
	agent->report->batch = must(evtimer_new(agent->events, on_batch, agent));
	agent->report->to_wall_us = clock_to_wall_us();
}

void report_fact(struct agent *agent, const struct fact *fact)
{
	struct writer body = { 0 };

	fact_write(fact, &body);
	rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_FACT, &body);
}

/* Locked. */
static void send_warnings(struct agent *agent)
{
	struct warning *warning;

	STAILQ_FOREACH(warning, &agent->report->warnings, in_order) {
		struct writer body = { 0 };

		if (warning->is_sent || !agent->report->is_released)
			continue;
		warning->is_sent = true;
		write_text(&body, warning->format);
		write_text(&body, warning->text);
		rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_WARNING, &body);
	}
}

void report_warning(struct agent *agent, const char *format, ...)
{
	struct warning *warning = NEW(struct warning, .format = format), *known;
	struct report *report = agent->report;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(warning->text, sizeof(warning->text), format, arguments);
	va_end(arguments);
	log_warn("%s", warning->text);
	pthread_mutex_lock(&report->lock);
	STAILQ_FOREACH(known, &report->warnings, in_order)
		if (known->format == format)
			break;
	if (known)
		free(warning);
	else
		STAILQ_INSERT_TAIL(&report->warnings, warning, in_order);
	send_warnings(agent);
	pthread_mutex_unlock(&report->lock);
}

void report_release_warning(struct agent *agent)
{
	pthread_mutex_lock(&agent->report->lock);
	agent->report->is_released = true;
	send_warnings(agent);
	pthread_mutex_unlock(&agent->report->lock);
}

/* The log of dconn run is the user's terminal, which gets the head's line. */
void report_log_ending(struct agent *agent, const struct ending *ending)
{
	if (!atomic_exchange(&agent->report->has_logged_ending, true) && !agent->job.simulated)
		ending_log(ending, agent->job.step_name);
}

static void send_soon(struct report *report, bool at_once)
{
	if (report->batch && (at_once || !evtimer_pending(report->batch, NULL)))
		timer_start(report->batch, at_once ? 0 : LIMIT_TIMINGS_MS);
}

void report_mark(struct agent *agent, enum moment moment, uint64_t when_us)
{
	_Atomic uint64_t *mark_us = &agent->report->marks_us[moment];
	uint64_t unset = 0;

	if (!*mark_us &&
	    atomic_compare_exchange_strong(mark_us, &unset, when_us ? when_us : clock_us()))
		send_soon(agent->report, moment == MOMENT_JOINED || moment == MOMENT_INITIALIZED);
}

void report_client(struct agent *agent, struct client_kind kind)
{
	struct report *report = agent->report;
	bool is_new;

	if (!report->batch)
		return;
	pthread_mutex_lock(&report->lock);
	is_new = client_kinds_add(&report->clients, kind);
	pthread_mutex_unlock(&report->lock);
	if (is_new)
		send_soon(report, true);
}

void report_fallback(struct agent *agent, dconn_node peer)
{
	struct writer body = { 0 };

	if (!agent->report->batch)
		return;
	write_u32(&body, peer);
	rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_FALLBACK, &body);
}

void report_on_mesh(struct agent *agent, struct dconn *dc)
{
	agent->report->dc = dc;
}

/*
 * Counts the connections to lower ids that no earlier call has, or that have since moved to another
 * backend. It takes only those with the same backend now, and the same before.
 */
static void count_connections(struct agent *agent, struct timings *timings)
{
	const char **counted = agent->report->counted;
	struct dconn *dc = agent->report->dc;
	const char *now = NULL, *before = NULL;

	timings->connections = 0;
	for (dconn_node node = 0; dc && node < agent->job.auth.node; node++) {
		const char *used = dconn_peer_backend(dc, node);

		if (!used || used == counted[node] ||
		    (now && (used != now || counted[node] != before)))
			continue;
		before = counted[node];
		now = counted[node] = used;
		timings->connections++;
	}
	timings->backend = now ? now : "";
	timings->former_backend = before ? before : "";
}

/* With no started rank, nothing may precede the welcome: see head/core/foreign.h. */
void report_timings(struct agent *agent)
{
	struct timings timings = { agent->settings.report ? agent->settings.backends : "",
				   .is_recorded = agent->settings.record };
	struct report *report = agent->report;

	if (!report->batch)
		return;
	evtimer_del(report->batch);
	pthread_mutex_lock(&report->lock);
	timings.clients = report->clients;
	pthread_mutex_unlock(&report->lock);
	if (!report->marks_us[MOMENT_JOINED] && !timings.clients.count)
		return;
	if (!report->counted)
		report->counted =
			must(calloc(agent->job.layout.node_count, sizeof(*report->counted)));
	for (unsigned i = 0; i < MOMENTS; i++)
		timings.at_us[i] =
			report->marks_us[i] ? report->marks_us[i] + report->to_wall_us : 0;
	do {
		struct writer body = { 0 };

		count_connections(agent, &timings);
		timings_write(&timings, &body);
		rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_TIMINGS, &body);
	} while (timings.connections);
}
