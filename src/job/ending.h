/* Why a step ends: what becomes the one line that the user reads. */
#ifndef DCONN_JOB_ENDING_H
#define DCONN_JOB_ENDING_H

#include "util/macros.h"
#include "util/wire.h"

/*
 * The status of an abort with 0, since 0 itself stands for no ending. As an exit code it is 0, and
 * it is also the one way to make srun exit with 0.
 */
#define ENDED_WITH_ZERO 256

#define ADVICE_OPEN_FILES "Raise the hard limit on open files (ulimit -Hn)."

/* For the step's record. */
enum ending_kind {
	ENDING_FAULT, /* any other */
	ENDING_ABORT,
	ENDING_RANK, /* it has ended, and others wait for it */
	ENDING_LINK, /* two nodes cannot connect */
	ENDING_KINDS,
};

struct ending {
	uint16_t status; /* for the launcher to exit with: 1 to 255, or ENDED_WITH_ZERO */
	uint8_t kind;    /* an enum ending_kind */
	/* A rank that has aborted, and flushes its output as it exits. No signal may cut that. */
	bool has_exiting_rank;
	uint32_t exiting_rank;
	char cause[2048]; /* who, what and why */
	char advice[256]; /* what to try, as a sentence; may be empty */
};

/* With status 1. */
struct ending ending_of(const char *advice, const char *cause_format, ...) PRINTF_LIKE(2, 3);
/* Takes an exit code for the status, unless the launcher's would then be 0. */
void ending_set_status(struct ending *ending, int code);
/* For an abort, where a code of 0, and nothing else, means success. `message` may be NULL. */
struct ending ending_of_abort(uint32_t rank, const char *host, int code, const char *message);
/* The line for the user, and the same for the log. */
void ending_say(const struct ending *ending, const char *step_name);
void ending_log(const struct ending *ending, const char *step_name);

void ending_write(const struct ending *ending, struct writer *writer);
struct ending ending_read(struct reader *reader);

/* That line, for printf(). */
#define ENDING_FORMAT "%s; ending step %s%s%s"
#define ENDING_WORDS(ending, step_name) \
	(ending)->cause, step_name, (ending)->advice[0] ? ". " : "", (ending)->advice

#endif
