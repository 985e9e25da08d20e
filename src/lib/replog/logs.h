/* The replicated logs, as the rest of the library sees them. state.h describes how they work. */
#ifndef DCONN_LIB_REPLOG_LOGS_H
#define DCONN_LIB_REPLOG_LOGS_H

#include "lib/peer/peer.h"

/* NULL if out of memory. */
struct logs *logs_create(struct dconn *dc);
/* Destroys the logs that remain: after the progress thread has ended, before memory_close().
 * Accepts NULL. */
void logs_close(struct logs *logs);
/* After memory_close(), which ends their writes. Accepts NULL. */
void logs_destroy(struct logs *logs);

/* Progress thread, with no lock held. */
void logs_on_message(struct peer *peer, struct bytes message);
/* A link has come up or was lost, or the peer has failed. */
void logs_on_link_changed(struct peer *peer);

#endif
