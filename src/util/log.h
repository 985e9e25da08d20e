/*
 * The log of this process: one line for each event, for admins and developers. Lines for the job's
 * user go through say() instead. Never log a key or a credential.
 */
#ifndef DCONN_UTIL_LOG_H
#define DCONN_UTIL_LOG_H

#include <stdbool.h>

#include "util/macros.h"

/* The most that a line's text takes, with its NUL. Longer text is cut. */
#define LOG_TEXT_SIZE 768

enum verbosity {
	VERBOSITY_ERROR, /* why a step ends */
	VERBOSITY_WARN,  /* a fallback, or another fault that the step survives */
	VERBOSITY_INFO,  /* a few lines for each node and rank */
	VERBOSITY_DEBUG, /* a line for each request */
};

/* Takes one line, with no control character in it. Called on any thread that logs. */
typedef void log_sink_fn(enum verbosity level, const char *text);

/* Sends lines up to `level` to `sink`. Until this is called, or with NULL, nothing is logged. */
void log_set_up(enum verbosity level, log_sink_fn *sink);
/* A sink that writes "dconn: LEVEL: TEXT" to standard error. */
void log_to_stderr(enum verbosity level, const char *text);
/* Puts "NAME: " before the calling thread's lines, or nothing for NULL. `name` is not copied. */
void log_name_thread(const char *name);

/* Any thread. They keep errno, and format nothing if their level is off. */
#define log_error(...) log_at(VERBOSITY_ERROR, __VA_ARGS__)
#define log_warn(...) log_at(VERBOSITY_WARN, __VA_ARGS__)
#define log_info(...) log_at(VERBOSITY_INFO, __VA_ARGS__)
#define log_debug(...) log_at(VERBOSITY_DEBUG, __VA_ARGS__)
/* The arguments of the format are evaluated only if the level is on. */
#define log_at(level, ...) (log_is_on(level) ? log_write(level, __VA_ARGS__) : (void)0)

bool log_is_on(enum verbosity level);
/* For log_at(). */
void log_write(enum verbosity level, const char *format, ...) PRINTF_LIKE(2, 3);

/* "error", "warning", "info" or "debug". */
const char *verbosity_name(enum verbosity level);
/* The text of a line that log_to_stderr() wrote, and its level. NULL for any other line. */
const char *log_parse_line(const char *line, enum verbosity *level);

#endif
