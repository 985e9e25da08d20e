/*
 * The one source of chance. Draw at most once in an expression or an initializer: C leaves their
 * order to the compiler, and a seed must mean the same run with each.
 */
#ifndef DCONN_SIM_RANDOM_H
#define DCONN_SIM_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void random_seed(uint64_t seed);
/* Both ends are included. */
uint64_t random_between(uint64_t least, uint64_t most);
/* The same, but each order of magnitude is as likely as another. `least` is not 0. */
uint64_t random_magnitude(uint64_t least, uint64_t most);
uint32_t random_below(uint32_t limit);
bool random_one_in(uint32_t cases);

/* These draw nothing. */

/* Stirs `value` into `state`. */
uint64_t mix(uint64_t state, uint64_t value);
/* Bytes that follow from `key`, so that a receiver can tell what it should have got. */
void pattern_fill(uint64_t key, uint8_t *data, size_t size);
bool pattern_matches(uint64_t key, const uint8_t *data, size_t size);

#endif
