/*
 * The one notice that a step gets when a call has waited LIMIT_SLOW_START_MS for ranks that have
 * not called PMIx_Init. The head knows only how many of a node's ranks have, so it first pings the
 * late nodes, and each answers with FACT_UNSTARTED.
 */
#ifndef DCONN_ERRMGR_SLOW_START_H
#define DCONN_ERRMGR_SLOW_START_H

#include "errmgr/state.h"

/* FACT_UNSTARTED and FACT_HELD_UP. */
void slow_start_on_fact(struct errmgr *errmgr, const struct fact *fact);
/* `oldest` is the oldest fence or get, or NULL. True if that is yet too young for a notice. */
bool slow_start_review(struct errmgr *errmgr, const struct known_wait *oldest);
void slow_start_clear(struct errmgr *errmgr);

#endif
