/* This machine, as dconn run may use it: its names, and the CPUs of our own affinity mask. */
#ifndef DCONN_CMD_RUN_REQUEST_MACHINE_H
#define DCONN_CMD_RUN_REQUEST_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

bool machine_has_name(const char *name);
uint32_t machine_cpu_count(void);

/* Lists the cores, or else their hardware threads, for the next function. */
void machine_find_places(bool are_cores);
/* Binds this process to one of those, counting from the first again after the last. */
bool machine_bind(uint32_t place);

#endif
