/*
 * A whole step's status as JSON, in the form that docs/reference/status.md gives. It names hosts,
 * so whoever prints it needs no layout. Its texts have no control characters.
 */
#ifndef DCONN_STATUS_ANSWER_H
#define DCONN_STATUS_ANSWER_H

#include <jansson.h>

#include "errmgr/evidence.h"
#include "status/status.h"

/*
 * First adds to the status what only the head knows: how ranks have ended, and why nodes are
 * silent. The caller releases the result.
 */
json_t *answer_create(const char *step_name, struct status *status, const struct evidence *evidence,
		      bool wants_stacks);

#endif
