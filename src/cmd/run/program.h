/* Finds a program of dconn run, and runs it in its folder and with its variables. */
#ifndef DCONN_CMD_RUN_PROGRAM_H
#define DCONN_CMD_RUN_PROGRAM_H

#include <dconn/dconn.h>

#include "cmd/run/request/request.h"

/*
 * Seeks it in -path, on its PATH, and last in its working folder. Returns 0 and its file, which
 * the caller frees. Else it sets `error`, and returns the status to exit with.
 */
int program_locate(const struct program *program, char **file, struct dconn_error *error);
/* Puts each NAME=VALUE into our environment. */
bool program_export(const struct words *variables);
/* In a forked rank. Returns only on failure, with errno set. */
void program_exec(const struct program *program, const char *file);
/* The status that a shell gives for a program that fails to start with this errno. */
int program_failure_status(int error_number);

#endif
