/*
 * The file of -configfile, as the MPI standard has it: a line for each program, "#" before a
 * comment, and a backslash at the end of a line that goes on. Quotes keep a word together.
 */
#ifndef DCONN_CMD_RUN_REQUEST_CONFIG_FILE_H
#define DCONN_CMD_RUN_REQUEST_CONFIG_FILE_H

#include <stdbool.h>

#include <dconn/dconn.h>

#include "cmd/run/request/words.h"

/* Adds the file's words as a command line would have them, with ":" between two lines. */
bool config_file_read(const char *path, struct words *words, struct dconn_error *error);

#endif
