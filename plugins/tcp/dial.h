/*
 * Connects to whichever of a peer's addresses answers, best first. One that stays silent gets a
 * head start, and then the next is tried beside it, so that a network which drops packets delays a
 * link only briefly. Progress thread.
 */
#ifndef DCONN_TCP_DIAL_H
#define DCONN_TCP_DIAL_H

#include "address.h"

struct dial;

/*
 * Called once, and never inside dial_start(). The dial has been freed. The callee owns `fd`; if
 * that is -1, `why` has the best address and its failure.
 */
typedef void dial_end_fn(void *context, int fd, const char *why);

/* NULL if every address fails at once. */
struct dial *dial_start(struct event_base *events, const struct tcp_address *targets,
			dial_end_fn *on_end, void *context, struct dconn_error *error);
/* Frees a dial that has not ended. Accepts NULL. */
void dial_cancel(struct dial *dial);

#endif
