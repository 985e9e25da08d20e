/*
 * The results, on the main thread. They are kept as JSON, and the table for people is drawn from
 * that, so the two never differ.
 */
#ifndef DCONN_CMD_BENCH_COMMON_REPORT_H
#define DCONN_CMD_BENCH_COMMON_REPORT_H

#include <jansson.h>

#include "cmd/bench/common/section.h"

void report_start(const char *benchmark);
/* A backend that carried traffic. */
void report_backend(const char *name);
void report_section(const struct section *section);
/*
 * Takes two objects, either NULL if out of memory, as the columns of a row of the latest section.
 * The rows of a section have the same keys.
 */
void report_row(json_t *labels, json_t *figures);
/* To standard output. False if that fails. */
bool report_print(bool as_json);
void report_free(void);

#endif
