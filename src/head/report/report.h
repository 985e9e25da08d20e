/* DCONN_REPORT: sums up the agents' timings in one line. */
#ifndef DCONN_HEAD_REPORT_REPORT_H
#define DCONN_HEAD_REPORT_REPORT_H

#include "head/report/timeline.h"
#include "job/layout.h"
#include "rpc/sideband.h"
#include "util/backend_list.h"

/* Starts as { 0 }. */
struct report {
	bool heard; /* some node has asked for a report */
	char asked[128];
	struct {
		char name[BACKEND_NAME_SIZE];
		uint64_t connections;
	} backends[MAX_BACKENDS];
	uint32_t agents_decisions, own_decisions; /* on losses */
};

/* A node may report again, with the connections that it has made since. */
void report_add(struct report *report, const struct timings *timings);
void report_say(const struct report *report, const struct timeline *timeline,
		const struct layout *layout, const char *step_name);

#endif
