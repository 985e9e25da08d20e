/* Why a step ends: what becomes the one line that the user reads. */
#ifndef DCONN_STEP_ENDING_H
#define DCONN_STEP_ENDING_H

#include "util/macros.h"
#include "util/wire.h"

struct ending {
	uint8_t status;   /* for the launcher to exit with; never 0 */
	char cause[2048]; /* who, what and why */
	char advice[256]; /* what to try, as a sentence; may be empty */
};

/* With status 1. */
struct ending ending_of(const char *advice, const char *cause_format, ...) PRINTF_LIKE(2, 3);
/* Takes an exit code for the status, unless the launcher's would then be 0. */
void ending_set_status(struct ending *ending, int code);
void ending_say(const struct ending *ending, const char *step_name);

void ending_write(const struct ending *ending, struct writer *writer);
struct ending ending_read(struct reader *reader);

#endif
