/* Lays out an answer of answer.h for a person. Any thread; it blocks if the stream does. */
#ifndef DCONN_STATUS_PRINT_H
#define DCONN_STATUS_PRINT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Unless `is_full`, it leaves out groups and outer frames until it fits on one screen. */
void status_print(FILE *stream, const json_t *answer, bool is_full);

#endif
