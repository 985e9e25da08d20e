/*
 * Allocation that cannot fail: the process says so and exits, as Slurm's own code does. For the
 * programs of a step, and never for libdconn. Any thread.
 */
#ifndef DCONN_UTIL_MUST_H
#define DCONN_UTIL_MUST_H

#include <stdlib.h>

#include "util/wire.h"

/* Returns `pointer`, unless it is NULL. */
void *must(void *pointer) __attribute__((returns_nonnull));
/* All that a writer holds, unless a write has failed. */
struct bytes must_write(struct writer *writer);
/* A copy, which the caller frees. */
void *must_copy(const void *data, size_t size) __attribute__((returns_nonnull));

/* A new struct, which the caller frees: NEW(struct wait, .id = 1). */
#define NEW(type, ...) ((type *)must_copy(&(type){ __VA_ARGS__ }, sizeof(type)))

#endif
