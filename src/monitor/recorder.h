/*
 * Logs the step's record, once, on its first node. It fetches the drafts from the head, as
 * head/report/recording.h describes, and on closing waits for the final one. Slurm has by then been
 * told that this node is done, so the wait delays nothing. On any other node, and if the site keeps
 * no records, it does nothing. The monitor's thread, or the one that closes the monitor.
 */
#ifndef DCONN_MONITOR_RECORDER_H
#define DCONN_MONITOR_RECORDER_H

#include "monitor/reporter.h"
#include "record/record.h"

/* Part of its owner, who may set the first field. */
struct recorder {
	bool has_local_client; /* a rank here has connected, so the step has a record */

	struct reporter *reporter; /* NULL if there is nothing to record */
	struct step_record record; /* the latest draft */
	uint32_t request;          /* 0 unless one is open */
	bool is_head_silent;
	struct event *ping; /* while it waits on closing */
};

void recorder_open(struct recorder *recorder, struct reporter *reporter);
/* Connects to the head, and asks for the next draft, unless it has asked already. */
void recorder_ask(struct recorder *recorder);
/* Runs the reporter's loop until the step is over, or its head is gone. Then it logs the record. */
void recorder_finish(struct recorder *recorder);

#endif
