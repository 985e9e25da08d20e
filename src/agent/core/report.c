#include "agent/core/report.h"

#include <stdarg.h>
#include <stdatomic.h>

#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

struct report {
	pthread_mutex_t lock; /* for the next three */
	char warning[1024];   /* empty until there is one */
	bool is_released, is_sent;
	atomic_bool has_logged_ending;
	_Atomic uint64_t marks_us[MOMENTS];
	const char **counted; /* by node: the backend under which its connection was reported */
};

void report_init(struct agent *agent)
{
	agent->report = NEW(struct report, .lock = PTHREAD_MUTEX_INITIALIZER);
}

void report_fact(struct agent *agent, const struct fact *fact)
{
	struct writer body = { 0 };

	fact_write(fact, &body);
	rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_FACT, &body);
}

static void update_warning(struct agent *agent, const char *text, bool releases)
{
	struct report *report = agent->report;
	struct writer body = { 0 };

	pthread_mutex_lock(&report->lock);
	if (!report->warning[0])
		text_format(report->warning, sizeof(report->warning), "%s", text);
	report->is_released |= releases;
	if (report->is_released && report->warning[0] && !report->is_sent) {
		report->is_sent = true;
		write_text(&body, report->warning);
		rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_WARNING, &body);
	}
	pthread_mutex_unlock(&report->lock);
}

void report_warning(struct agent *agent, const char *format, ...)
{
	char text[sizeof(agent->report->warning)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	log_warn("%s", text);
	update_warning(agent, text, false);
}

void report_release_warning(struct agent *agent)
{
	update_warning(agent, "", true);
}

/* The log of dconn run is the user's terminal, which gets the head's line. */
void report_log_ending(struct agent *agent, const struct ending *ending)
{
	if (!atomic_exchange(&agent->report->has_logged_ending, true) && !agent->job.simulated)
		ending_log(ending, agent->job.step_name);
}

void report_mark(struct agent *agent, enum moment moment, uint64_t when_us)
{
	_Atomic uint64_t *mark_us = &agent->report->marks_us[moment];
	uint64_t unset = 0;

	if (!*mark_us)
		atomic_compare_exchange_strong(mark_us, &unset, when_us ? when_us : clock_us());
}

/* Counts the connections to lower ids that no earlier call has, all of one backend. */
static void count_connections(struct agent *agent, struct dconn *dc, struct timings *timings)
{
	const char **counted = agent->report->counted;

	timings->connections = 0;
	for (dconn_node node = 0; dc && node < agent->job.auth.node; node++) {
		const char *used = dconn_peer_backend(dc, node);

		if (used != counted[node] && (!timings->connections || used == timings->backend)) {
			timings->backend = counted[node] = used;
			timings->connections++;
		}
	}
}

void report_timings(struct agent *agent, struct dconn *dc)
{
	struct timings timings = { agent->settings.report ? agent->settings.backends : "",
				   .backend = "" };
	const uint64_t to_wall_us = clock_to_wall_us();
	struct report *report = agent->report;

	if (!agent->settings.report && !agent->settings.trace[0])
		return;
	if (!report->counted)
		report->counted =
			must(calloc(agent->job.layout.node_count, sizeof(*report->counted)));
	for (unsigned i = 0; i < MOMENTS; i++)
		timings.at_us[i] = report->marks_us[i] ? report->marks_us[i] + to_wall_us : 0;
	do {
		struct writer body = { 0 };

		count_connections(agent, dc, &timings);
		timings_write(&timings, &body);
		rpc_notify(&agent->rpc, OWN_HEAD, TOPIC_TIMINGS, &body);
	} while (timings.connections);
}
