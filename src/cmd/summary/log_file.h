/* Finds the steps' records in a log. */
#ifndef DCONN_CMD_SUMMARY_LOG_FILE_H
#define DCONN_CMD_SUMMARY_LOG_FILE_H

#include <jansson.h>
#include <stdio.h>

#include <dconn/dconn.h>

/* The fields that the summary uses. They last until the next record is read. */
struct logged_step {
	uint32_t nodes;
	bool is_measured;    /* it has the time of some stage */
	double startup_ms;   /* below 0 if start-up did not finish */
	const char *slowest; /* may be NULL */
	double lag_ms;
	json_t *fallbacks; /* an object, or NULL */
	const char *ending;
};

/* The caller sets the first field, and leaves the rest 0. */
struct log_file {
	FILE *stream;
	uint64_t damaged, newer; /* records that were skipped: cut ones, and a later version's */
	json_t *record;
};

/* False at the end of the stream, or on an error of the stream's. Nothing is then left to free. */
bool log_file_next(struct log_file *log, struct logged_step *step);

#endif
