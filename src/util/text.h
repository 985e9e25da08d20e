/* Sentences for the user. Any thread. */
#ifndef DCONN_UTIL_TEXT_H
#define DCONN_UTIL_TEXT_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include <dconn/dconn.h>

#include "util/macros.h"

/* Formats into a buffer, and cuts what does not fit. */
void text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same, after what the buffer holds. */
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
/* A formatted string that the caller frees; NULL if out of memory. */
char *text_create(const char *format, ...) PRINTF_LIKE(1, 2);
/* Fills `error`, which may be NULL. Returns false, for `return error_set(...)`. */
bool error_set(struct dconn_error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/*
 * Writes "dconn: " and the text to standard error, as one line in one write. Control characters
 * become spaces, so that a user's text can neither add a line nor drive the terminal.
 */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same to any stream, and with no "dconn: ". */
void say_to(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces control characters with spaces: ASCII's, and U+0080 to U+009F, which terminals obey. */
void text_blank_controls(char *text);
/* Removes the white space around `text`, in place. */
char *text_trim(char *text);
/* Whether `text` is a decimal number from `least` to `most`, with nothing but spaces around it. */
bool text_to_number(const char *text, uint32_t least, uint32_t most, uint32_t *number);

static inline bool text_begins_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
