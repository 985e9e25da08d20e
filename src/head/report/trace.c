#include "head/report/trace.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "util/text.h"

#define STEP_MARK "%J"

/* Each node is a process of the trace, and these are its threads. */
enum lane {
	LANE_RANKS = 1,
	LANE_NETWORK,
	LANES = LANE_NETWORK,
};

/* Ids count from 1, and no two threads share one: Perfetto takes them for a kernel's. */
static int thread_of(dconn_node node, enum lane lane)
{
	return (int)(node * LANES + lane);
}

static json_t *label(const char *kind, dconn_node node, enum lane lane, const char *name)
{
	return json_pack("{ss ss si si s{ss}}", "ph", "M", "name", kind, "pid",
			 thread_of(node, LANE_RANKS), "tid", thread_of(node, lane), "args", "name",
			 name);
}

static json_t *slice(enum startup_stage stage, dconn_node node, struct span span)
{
	const enum lane lane = stage < STARTUP_FIRST_OF_NETWORK ? LANE_RANKS : LANE_NETWORK;

	return json_pack("{ss ss si si sI sI so*}", "ph", "X", "name", timeline_stage_name(stage),
			 "pid", thread_of(node, LANE_RANKS), "tid", thread_of(node, lane), "ts",
			 (json_int_t)span.start_us, "dur", (json_int_t)span.length_us, "args",
			 span.is_unfinished ? json_pack("{sb}", "unfinished", true) : NULL);
}

static bool add_node(json_t *events, const struct timeline *timeline, dconn_node node,
		     const char *host)
{
	int failed = json_array_append_new(events, label("process_name", node, LANE_RANKS, host));
	struct span span;

	failed |= json_array_append_new(events, label("thread_name", node, LANE_RANKS, "ranks"));
	failed |=
		json_array_append_new(events, label("thread_name", node, LANE_NETWORK, "network"));
	for (enum startup_stage stage = 0; stage < STARTUP_STAGES; stage++)
		if (timeline_stage(timeline, node, stage, &span))
			failed |= json_array_append_new(events, slice(stage, node, span));
	return !failed;
}

/* The caller frees it. */
static char *path_of(const char *pattern, const char *step_name, bool spawned)
{
	const char *mark = strstr(pattern, STEP_MARK);

	if (mark)
		return text_create("%.*s%s%s", (int)(mark - pattern), pattern, step_name,
				   mark + strlen(STEP_MARK));
	return spawned ? text_create("%s.%s", pattern, step_name) : strdup(pattern);
}

void trace_write(const char *pattern, const struct timeline *timeline, const struct layout *layout,
		 const char *step_name, bool spawned)
{
	json_t *events = json_array();
	json_t *trace =
		json_pack("{sO s{ss}}", "traceEvents", events, "otherData", "step", step_name);
	char *path = path_of(pattern, step_name, spawned);
	bool whole = trace && path;

	for (dconn_node node = 0; whole && node < layout->node_count; node++)
		whole = add_node(events, timeline, node, layout->hosts[node]);
	if (!whole || json_dump_file(trace, path, JSON_COMPACT) != 0)
		say("the trace of step %s was not written to %s (%s)", step_name,
		    path ? path : pattern, strerror(errno));
	json_decref(trace);
	json_decref(events);
	free(path);
}
