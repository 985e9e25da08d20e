/* Runs one of Slurm's commands, which waits long if slurmctld is down. */
#ifndef DCONN_CMD_STATUS_COMMAND_H
#define DCONN_CMD_STATUS_COMMAND_H

#include <stdint.h>

#include <dconn/dconn.h>

/*
 * What it has written, to either stream; the caller frees that. NULL if it has failed, or was
 * killed at that time of clock_ms(). errno is then ENOENT if there is no such program on PATH.
 */
char *command_output(const char *const *words, uint64_t deadline_ms, struct dconn_error *error);

#endif
