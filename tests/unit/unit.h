/* cmocka, after the headers that it needs and does not include, and a few more assertions. */
#ifndef DCONN_TESTS_UNIT_H
#define DCONN_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "util/macros.h"

/* A size or a number of rounds: `usual`, or `emulated` if DCONN_TEST_EMULATED is set. */
static inline uint32_t scaled(uint32_t usual, uint32_t emulated)
{
	return getenv("DCONN_TEST_EMULATED") ? emulated : usual;
}

/* How long a test waits for what must happen. Only a failing test takes this long. */
#define PATIENCE_SECONDS scaled(60, 120)

/*
 * Lets time pass as a test's input: a pause of a node, or a period in which nothing may happen.
 * To wait for an event, use assert_eventually().
 */
static inline void hold_for_us(unsigned us)
{
	usleep(us);
}

/* Like all assertions, these are for the test's own thread. */

#define assert_ok(status) assert_int_equal(status, 0)

#define assert_contains(text, part)                                             \
	do {                                                                    \
		if (!strstr(text, part))                                        \
			fail_msg("\"%s\" does not contain \"%s\"", text, part); \
	} while (0)

#define assert_eventually(condition)                                      \
	do {                                                              \
		for (unsigned waited_ms = 0; !(condition); waited_ms++) { \
			if (waited_ms == PATIENCE_SECONDS * 1000)         \
				fail_msg("never true: %s", #condition);   \
			usleep(1000);                                     \
		}                                                         \
	} while (0)

#endif
