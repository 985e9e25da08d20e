/* Invites the heads of some steps, all at once, and asks each for its status. */
#ifndef DCONN_CMD_STATUS_ASK_H
#define DCONN_CMD_STATUS_ASK_H

#include <jansson.h>

#include <dconn/dconn.h>

#include "cmd/status/steps.h"

struct step_answer {
	json_t *status;             /* the caller releases it; NULL if there is none */
	struct dconn_error why_not; /* it follows "step NAME " */
	bool is_foreign;            /* no node listens, so the step may not use dconn */
};

/* Fills in one answer for each step, by that time of clock_ms(). False if it could ask none. */
bool ask_steps(const struct steps *steps, uint32_t wants, uint64_t deadline_ms,
	       struct step_answer *answers, struct dconn_error *error);

#endif
